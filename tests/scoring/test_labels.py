import pytest

from tests.support import catalog_of, definition
from tooltax import TooltaxError
from tooltax.scoring import LabelledQuery, read_queries

CATALOG = catalog_of(a=[definition("read_file"), definition("ping")], b=[definition("ping")])
GOOD = '{"query": "café", "expected": ["read_file", "b__ping"], "groups": [["read_file"]], "by": 1}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_become_keys_and_other_fields_are_kept(tmp_path, encoding):
    path = tmp_path / "queries.jsonl"
    path.write_bytes(f"\r\n{GOOD}\r\n\r\n".encode(encoding))
    (read,) = read_queries(path, CATALOG)
    assert read == LabelledQuery("café", ("a__read_file", "b__ping"), (("a__read_file",),), 2)
    assert read.extra == {"by": 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"query": "x", "expected": ["read_fil"]}', "No tool is named 'read_fil'. Did you mean"),
        ('{"query": "x", "expected": ["ping"]}', "Use its key: a__ping, b__ping"),
        ('{"query": "x"}', "`expected` must be a list"),
        ('{"query": "x", "expected": [1]}', "`expected` must be a list"),
        ('{"query": " ", "expected": []}', "`query` must be text"),
        ('{"query": "x", "expected": [], "groups": ["ping"]}', "`groups` must hold"),
        ("[]", "must be one object"),
        ("[", "not valid JSON.*one object a line"),
    ],
)
def test_a_fault_names_its_line(tmp_path, line, message):
    path = tmp_path / "queries.jsonl"
    path.write_text(f"{GOOD}\n{line}\n", encoding="utf-8")
    with pytest.raises(TooltaxError, match=f"line 2.*{message}"):
        read_queries(path, CATALOG)


@pytest.mark.parametrize(
    ("text", "message"), [("\n", "holds no queries"), ("{}\n" * 50, "line 10.*\nStopped after 10")]
)
def test_an_empty_or_hopeless_file_gets_a_short_message(tmp_path, text, message):
    path = tmp_path / "queries.jsonl"
    path.write_text(text)
    with pytest.raises(TooltaxError, match=message):
        read_queries(path, CATALOG)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('```csv\nquery,expected\n"read, then ping","read_file, b__ping"\nhello,\n```', (3, 4)),
        ("Tests;\r\n;\r\n Expected ;Query\r\nread_file|b__ping;read, then ping\r\n;hello", (4, 5)),
        ("id\tquery\texpected\r1\tread, then ping\t['read_file', 'b__ping']\r2\thello\t[]", (2, 3)),
        (
            '[\n{"query": "read, then ping",\n"expected": ["read_file", "b__ping"]},\n'
            '{"query": "hello", "expected": []}, // Needs no tool.\n]',
            (2, 4),
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_csv_and_arrays_read_as_json_lines_do(tmp_path, text, lines, encoding):
    path = tmp_path / "queries"
    path.write_bytes(text.encode(encoding))
    assert read_queries(path, CATALOG) == [
        LabelledQuery("read, then ping", ("a__read_file", "b__ping"), line=lines[0]),
        LabelledQuery("hello", (), line=lines[1]),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("request,tool\nx,read_file", "no columns `query` and `expected`"),
        ("query,expected\nx,read_file,b__ping", "line 2: has more cells"),
        ("query,expected,Expected\nx,read_file,b__ping", "line 1: repeats a heading"),
        ("query,expected\n\nx,read_fil", "line 3: No tool is named"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, text, message):
    path = tmp_path / "queries.csv"
    path.write_text(text)
    with pytest.raises(TooltaxError, match=message):
        read_queries(path, CATALOG)
