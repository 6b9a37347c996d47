import json
import re

import pytest
import yaml
from hypothesis import given, settings, strategies as st

from tests.results.decoder import decode, read
from tests.results.support import issues, real_results
from tooltax.cost.tokenizers import load_bpe
from tooltax.results import compact
from tooltax.results.compaction import find_data

TRICKY = ["", " ", "absent", "null", "None", "1", "-1.0", "1e5", "a\tb", "a\n", "f(x)", "[x", "'"]
TRICKY += ["a; b", "a.b", "a=b", "(key)", "\ud800", "\u2028", "\\", "table of 2 objects:", "x" * 30]
strings = st.sampled_from(TRICKY) | st.text(max_size=8)
scalars = st.none() | st.booleans() | st.integers(-1, 2) | st.floats(allow_nan=False) | strings
keys = st.sampled_from(["identifier" * 5, "description" * 5, "a.b", "", "(key)", "a\tb", "é"])


def containers(members):
    rows = st.fixed_dictionaries(
        {"a_key_that_every_row_has" * 3: members}, optional={"rare" * 9: members, "a.b": members}
    )
    return (
        st.lists(members, max_size=3)
        | st.dictionaries(keys, members, max_size=3)
        | st.lists(rows, min_size=2, max_size=5)
        | st.dictionaries(strings, rows, min_size=2, max_size=4)
    )


documents = containers(containers(scalars) | scalars) | containers(
    st.recursive(scalars, containers)
)
objects = st.dictionaries(keys, scalars | st.dictionaries(keys, scalars, max_size=2), max_size=4)


def test_the_brackets_of_a_log_are_no_data():
    assert find_data("[12:00:01] started\n" * 3) == []


def test_similar_objects_become_a_table():
    rows = issues(3)
    rows[0]["closed_at"], rows[1]["closed_at"] = None, ""
    rows[2]["title"] = "1984"
    assert compact(json.dumps({"total": 3, "items": rows})) == (
        '{"total":3,"items":[table of 3 objects, each with '
        '{"state":"open","user":{"type":"User"},"body":"Fails on start."}:\n'
        "number\ttitle\tuser.login\tclosed_at\n"
        "1000\tCrash in module 0\tuser0\tnull\n"
        '1001\tCrash in module 1\tuser1\t""\n'
        '1002\t"1984"\tuser2\tabsent\n'
        "]}"
    )


@settings(max_examples=150)
@given(documents, st.sampled_from([None, 2]), st.booleans())
def test_json_loses_nothing(document, indent, ascii_only):
    text = json.dumps(document, indent=indent, ensure_ascii=ascii_only)
    shorter = compact(text)
    assert decode(shorter) == decode(text)
    assert len(shorter) <= len(text)


@given(documents)
def test_a_python_literal_in_prose_loses_nothing(document):
    text = f"Rows: {document!r}\nDone."
    assert read(compact(text)) == read(text)


@given(documents, st.floats(0, 1))
def test_json_that_is_cut_off_loses_nothing(document, share):
    text = json.dumps(document, indent=1)
    text = text[: int(len(text) * share)] + "\n(truncated)"
    assert read(compact(text)) == read(text)


def test_rows_before_a_cut_form_a_table():
    shorter = compact(json.dumps(issues(20), indent=2)[:-25])
    assert shorter.startswith("[table of 19 objects")


def test_digits_stay_as_written():
    numbers = ["1.10", "1e3", "-0", "0.1000000000000000055", "9" * 5000, "1E+400", "1", "true"]
    text = "[" + ", ".join(f'{{"a_rather_long_name_for_a_number": {n}}}' for n in numbers) + "]"
    assert compact(text).split("\n")[2:-1] == numbers


def test_duplicate_keys_survive():
    text = "[" + ",\n    ".join(['{"name": 1, "name": 2}'] * 20) + "]"
    assert compact(text) == "[" + ",".join(['{"name":1,"name":2}'] * 20) + "]"


def test_equal_columns_are_written_once():
    links = [f"https://{number}.example.com" for number in range(9)]
    shorter = compact(json.dumps([{"address": link, "permalink": link} for link in links]))
    assert shorter.split("\n")[1:-1] == ["address=permalink", *links]


def test_a_shared_address_and_a_usual_value_are_written_once():
    rows = [
        {"permalink": f"https://example.com/a/{number}", "date": f"2026-01-0{number}", "fee": 0}
        for number in range(1, 10)
    ]
    rows[1] |= {"fee": 2.5, "note": "late"}
    assert compact(json.dumps(rows)).split("\n")[:4] == [
        '[table of 9 objects, each with {"fee":0} unless its row says otherwise:',
        'permalink (prepend "https://example.com/a")\tdate',
        "/1\t2026-01-01",
        '/2\t2026-01-02\tfee=2.5\tnote="late"',
    ]


@settings(max_examples=150)
@given(objects, st.dictionaries(st.integers(0, 23), objects, max_size=4), st.booleans())
def test_rows_that_differ_from_the_usual_lose_nothing(usual, odd, in_a_cell):
    rows = [
        {"address": f"https://example.com/{number}", "inner": odd.get(number, usual)}
        | odd.get(number + 1, usual)
        for number in range(24)
    ]
    document = [{"rows" * 40: rows}, {"rows" * 40: rows[1:]}] if in_a_cell else rows
    text = json.dumps(document)
    assert decode(compact(text)) == decode(text)


def test_flat_yaml_records_become_a_table():
    rows = [
        {"customer_name": name, "invoice_total": total, "date": "2024-01-02", "paid": total > 2}
        for total, name in enumerate(["Ann Lee", "it's: odd", "12", "true", "a#b", "null"])
    ]
    before, table = compact(yaml.safe_dump({"data": rows})).split("\n", 1)
    assert (before, table[:11]) == ("data:", "[table of 6")
    assert decode(table) == decode(json.dumps(rows))


def test_a_yaml_record_that_goes_on_is_not_split():
    record = "- customer_name: Ann\n  invoice_total: {}\n"
    last = record.format(9) + "  lines:\n  - one\n"
    assert compact("".join(map(record.format, range(8))) + last).endswith("]\n" + last)


@pytest.mark.parametrize(
    "text",
    [
        "Plain prose [1], with {braces} and it's quotes.",
        '[table of 2 objects:\na\tb\n1\t2\n]\n[… 3 of 9 items omitted …] read_result(id="x")',
        "[" * 100_000,
        "[ " * 5000 + "]" * 5000,
        '{"a":' * 150 + "1" + "}" * 150,
        '["' * 50_000,
    ],
    ids=lambda text: text[:12],
)
def test_other_text_keeps_all_but_its_spaces(text):
    assert compact(text).replace(" ", "") == text.replace(" ", "")


def test_half_a_surrogate_pair_stays_escaped():
    shorter = compact(json.dumps(issues(5, body="a\ud83d")))
    assert r'"a\ud83d"' in shorter.encode().decode()


def test_real_results_lose_nothing_and_never_grow(data):
    count, changed = load_bpe("o200k"), 0
    for result in real_results(data):
        text, shorter = result["text"], compact(result["text"])
        if shorter == text:
            continue
        changed += 1
        assert count(shorter) <= count(text)
        if read(shorter) != read(text):
            assert as_yaml_values(shorter) == as_yaml_values(text), result["source"]
    assert changed > 100


def as_yaml_values(text):
    """Each line's key and value, with the rows of tables written out as YAML again."""
    lines = []
    for part in read(text):
        if isinstance(part, str):
            lines += part.split("\n")
        elif isinstance(part, list) and all(row[0] == "object" for row in part):
            for _, pairs in part:
                cells = [(key, cell if isinstance(cell, str) else cell[1]) for key, cell in pairs]
                lines += [f"{'  ' if n else '- '}{k}: '{v}'" for n, (k, v) in enumerate(cells)]
    records = re.split(r"(?m)^ *- ", "\n".join(lines))
    return [
        sorted(re.sub(r"'", "", line.strip()) for line in record.strip().split("\n"))
        for record in records
    ]
