import csv
import io
import json

from hypothesis import given, strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from tooltax.report.document import Document, Table
from tooltax.report.formats import markdown_table, to_csv, to_json
from tooltax.report.terminal import to_text


def test_a_formula_stays_text_and_a_number_a_number():
    rows = list(csv.reader(io.StringIO(to_csv(["a", "b", "c"], [["\t=1+1", -2, None]]))))
    assert rows[1] == ["'=1+1", "-2", ""]


@given(st.text("a_*`[]()<>|\\!#&~:/@ \n"))
def test_markdown_cells_stay_text(text):
    table = markdown_table(["h"], [[text]], "l")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(table)
    cell = [token for token in tokens if token.type == "inline"][1]
    assert {child.type for child in cell.children} <= {"text"}
    shown = "".join(child.content for child in cell.children).replace("\u2060", "")
    assert shown == " ".join(text.split())


def test_json_cannot_drive_a_terminal():
    value = ["\x1b[2J\x9b\u202eé"]
    assert json.loads(to_json(value)) == value
    assert to_json(value).replace("\n", "").isprintable()


@given(st.lists(st.tuples(st.text("a界\x1b\n ", max_size=200), st.integers(0, 10**9)), min_size=1))
def test_a_table_fits_80_columns_and_keeps_its_figures(rows):
    table = Table(["name", "n"], [[name, str(number)] for name, number in rows], "lr")
    lines = to_text(Document("", [table], dense=True)).splitlines()[1:]
    assert all(cell_len(line) <= 80 and "\x1b" not in line for line in lines)
    assert [int(line.split()[-1]) for line in lines] == [number for _, number in rows]
