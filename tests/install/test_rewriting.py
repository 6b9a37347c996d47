"""Editing a config's text in place."""

import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from tooltax.errors import TooltaxError
from tooltax.install.rewriting import Table

GATEWAY = {"command": "/bin/tooltax", "args": ["serve"]}

JSONC = """\
// Mine
{
    "theme": "dark", /* } */
    "mcpServers": {
        // The database
        "db": {
            // Rotated in May
            "env": {"TOKEN": "one"},
            "command": "run-db",
        },
        "off": {"command": "x"}, // not now
        // The web
        "web": {"url": "https://example.com/a//b"}
    },
}"""

TOML = """\
model = "gpt-5.4"  # mine
notes = '''
[mcp_servers.db]
'''

# The database
[mcp_servers.db]
command = "run-db"
# Rotated in May
args = [
  "[a]",  # first
]

[mcp_servers.db.env]
TOKEN = "one"

# About features
[features]
search = true

[mcp_servers."web"]
url = 'https://example.com/#top'

# The end
"""


def json_table(text):
    return Table(Path("mcp.json"), ("mcpServers",), text)


def toml_table(text):
    return Table(Path("config.toml"), ("mcp_servers",), text)


def round_trip(table, moved, edit=lambda text: text, **changed):
    fronted = table.fronted(moved, "tooltax", GATEWAY)
    entries = {name: table.entries[name] for name in moved} | changed
    entries = {name: raw for name, raw in entries.items() if raw}
    now = Table(table.file, table.root, edit(fronted.text))
    return now.restored("tooltax", entries, table.text, fronted.text)


def test_json_keeps_its_comments_and_layout():
    assert json_table(JSONC).fronted(["db", "web"], "tooltax", GATEWAY).text == """\
// Mine
{
    "theme": "dark", /* } */
    "mcpServers": {
        // The database
        "tooltax": {
            "command": "/bin/tooltax",
            "args": [
                "serve"
            ]
        },
        "off": {"command": "x"} // not now
        // The web
    },
}"""  # fmt: skip


def test_toml_keeps_the_comments_around_a_table():
    text = toml_table(TOML).fronted(["db", "web"], "tooltax", GATEWAY).text
    assert text == TOML[: TOML.index("# The database")] + (
        '# The database\n[mcp_servers.tooltax]\ncommand = "/bin/tooltax"\nargs = ["serve"]\n\n'
        "# About features\n[features]\nsearch = true\n\n# The end\n"
    )


BOTH = pytest.mark.parametrize(
    "table",
    [
        make(text.replace("\n", newline))
        for make, text in ((json_table, JSONC), (toml_table, TOML))
        for newline in ("\n", "\r\n")
    ],
    ids=["json", "json-crlf", "toml", "toml-crlf"],
)


@BOTH
def test_line_endings_are_not_mixed(table):
    text = table.fronted(["db", "web"], "tooltax", GATEWAY).text
    assert text.count("\r\n") == (text.count("\n") if "\r\n" in table.text else 0)


@BOTH
def test_an_edit_elsewhere_is_kept_and_the_rest_is_as_it_was(table):
    def edit(text):
        return text.replace("dark", "light").replace("# mine", "# ours")

    assert round_trip(table, ["db", "web"], edit).text == edit(table.text)


@BOTH
def test_a_changed_value_returns_among_its_comments(table):
    changed = table.entries["db"] | {"env": {"TOKEN": "two"}}
    assert round_trip(table, ["db", "web"], db=changed).text == table.text.replace('"one"', '"two"')


@BOTH
def test_entries_return_with_their_comments_after_the_gateway_was_edited(table):
    back = round_trip(table, ["db", "web"], lambda text: text.replace("/bin/", "/opt/"))
    assert back.document == table.document
    assert "Rotated in May" in back.text


@BOTH
def test_entries_may_be_added_to_the_record_and_taken_from_it(table):
    back = round_trip(table, ["db", "web"], web=None, new={"command": "é"})
    assert back.entries.keys() - {"off"} == {"db", "new"}


@pytest.mark.parametrize(
    "text",
    [
        '[mcp_servers]\ndb = { command = "a" }\nweb.url = "b"\noff = { command = "c" }\n[x]\ny = 1',
        'mcp_servers.db.command = "a"\nmcp_servers.web.url = "b"\n',
        '[ mcp_servers . db ]\n  command = "a"\n[x]\n'
        '[mcp_servers.web]\nurl = "b"\n[mcp_servers.db.env]',
    ],
)
def test_every_way_to_write_a_toml_table(text):
    table = toml_table(text)
    assert round_trip(table, ["db", "web"]).text == text
    edited = round_trip(table, ["db", "web"], lambda text: text.replace("/bin/", "/opt/"))
    assert edited.document == table.document


@pytest.mark.parametrize(
    "table",
    [
        json_table('{"mcpServers": {"db": {"command": "a"}, "db": {"command": "b"}}}'),
        toml_table('mcp_servers = { db = { command = "a" } }'),
    ],
)
def test_what_cannot_be_edited_safely_is_refused(table):
    with pytest.raises(TooltaxError, match="cannot be edited safely"):
        table.fronted(["db"], "tooltax", GATEWAY)


def test_entries_return_to_a_config_that_has_lost_its_table():
    back = json_table('{"theme": 1}').restored(None, {"db": GATEWAY}, "not JSON", "")
    assert back.document == {"theme": 1, "mcpServers": {"db": GATEWAY}}


GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", ' /* "a", } */ ', " // b,\n  ", "\n\n    "])
VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\/,}é\n*', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab"), inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(st.text('ab"é/', max_size=3), VALUES, min_size=1, max_size=4), st.data())
def test_any_layout_survives(values, data):
    def gap():
        return data.draw(GAPS)

    members = [
        f"{gap()}{json.dumps(name)}{gap()}:{gap()}{json.dumps({'v': value})}{gap()}"
        for name, value in values.items()
    ]
    comma = data.draw(st.sampled_from(["", ","]))
    table = json_table(f'{gap()}{{"mcpServers":{{{",".join(members)}{comma}{gap()}}}}}{gap()}')
    moved = data.draw(st.lists(st.sampled_from(list(values)), min_size=1, unique=True))
    assert round_trip(table, moved).text == table.text
    changed = {"v": data.draw(VALUES), "w": 1}
    back = round_trip(table, moved, lambda text: text.replace("/bin/", ""), **{moved[0]: changed})
    assert back.entries == table.entries | {moved[0]: changed}
