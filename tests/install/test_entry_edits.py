"""Wrapping an entry in a config's text, and taking that back."""

import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from tooltax.clients import CLIENTS, Wrapper
from tooltax.install.config_text import CannotEdit, ConfigText
from tooltax.install.entry_edits import unwrap_entry, wrap_entry

WORDS = ["/opt/my tools/tooltax", "wrap", "--name", "db", "--set", 'deny=["a"]']
PATH = ("servers", "db")


def wrapped(text, client="gemini", file="c.json"):
    dialect = CLIENTS[client].dialect
    before = ConfigText(Path(file), text)
    after = wrap_entry(before, PATH, dialect, WORDS)
    assert unwrap_entry(after, PATH, dialect).text == text
    assert Wrapper.of(after.data["servers"]["db"], dialect).original == before.data["servers"]["db"]
    return after


def in_config(raw):
    return f'{{"servers": {{"db": {raw}}}}}'


GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' /* "a", ] */ ', " // b, }\n"])
TEXTS = st.text(alphabet='a$ {}[],:"\\/#é-', min_size=1, max_size=6)


@st.composite
def laid_out(draw, value):
    """Writes a value with any blanks, comments, escapes and trailing commas."""
    if isinstance(value, dict):
        members = [
            f"{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}{draw(laid_out(value[key]))}"
            for key in draw(st.permutations(list(value)))
        ]
    elif isinstance(value, list):
        members = [draw(laid_out(item)) for item in value]
    else:
        return json.dumps(value, ensure_ascii=draw(st.booleans()))
    inside = ",".join(f"{draw(GAPS)}{member}{draw(GAPS)}" for member in members)
    inside += draw(st.sampled_from(["", ","] if members else [""])) + draw(GAPS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


COMMANDS = st.fixed_dictionaries(
    {"command": TEXTS}, optional={"args": st.lists(TEXTS, max_size=3), "trust": st.booleans()}
)
HEADERS = st.dictionaries(st.sampled_from(["Authorization", "x-api-key"]), TEXTS)
REMOTES = st.fixed_dictionaries(
    {"url": st.sampled_from(["https://a.example/mcp", "https://a.example/?key=${KEY}"])},
    optional={"headers": HEADERS, "type": st.just("http"), "timeout": st.just(5)},
)


@given(COMMANDS.flatmap(laid_out))
def test_only_the_command_and_its_arguments_change_in_any_layout(raw):
    text = in_config(raw)
    old = ConfigText(Path("c.json"), text).data["servers"]["db"]
    new = wrapped(text).data["servers"]["db"]
    assert new["args"][new["args"].index("--") + 1 :] == [old["command"], *old.get("args", [])]
    assert new | {"command": None, "args": None} == old | {"command": None, "args": None}


@given(REMOTES.flatmap(laid_out), st.sampled_from(["gemini", "opencode"]))
def test_a_remote_entry_comes_back_in_any_layout(raw, client):
    assert "url" not in wrapped(in_config(raw), client).data["servers"]["db"]


@pytest.mark.parametrize(
    "text",
    [
        "[servers.db]\ncommand = 'C:\\x' # why\n",
        '[servers."db"]\r\n  args = [ # first\r\n  "a",\r\n]\r\n  command="x"',
        '[servers.db]\ncommand = """x"""\nargs = []\n[servers.db.env]\ncommand = "]"\n',
        '[servers]\ndb = { command = "x", n = 1979-05-27 07:32:00 }\n[[other]]\ncommand = 1\n',
        '# top\nservers.db.command = "x"\nservers.db.required = true\n',
        '[servers.db]\nurl = "https://a.example/?key=1"\nhttp_headers = { X-Key = "k" }\n',
    ],
)
def test_toml_comes_back_however_it_is_written(text):
    assert wrapped(text, "codex", "c.toml").data["servers"]["db"]["command"] == WORDS[0]


@pytest.mark.parametrize(
    ("client", "raw"),
    [
        ("opencode", '{"type": "local", "command": ["npx", "-y", "x"]}'),
        ("zed", '{"command": {"path": "npx", "env": {}}, "settings": {}}'),
        ("cline", '{"transport": {"type": "stdio", "command": "npx", "args": ["x"]}}'),
        ("cline", '{"transport": {"type": "streamableHttp", "url": "https://a.example"}}'),
        ("gemini", '{"httpUrl": "https://a.example/mcp", "headers": {}}'),
        ("windsurf", '{"serverUrl": "https://a.example/v1/sse"}'),
    ],
)
def test_each_clients_own_form_is_kept(client, raw):
    assert WORDS[0] in wrapped(in_config(raw), client).text


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/mcp?key=secret",
        "https://me:secret@a.example/mcp",
        "https://a.example/s/secret0123456789/mcp",
        "https://a.example/${secret}",
    ],
)
def test_no_secret_moves_into_the_command_line(url):
    raw = {"url": url, "headers": {"Authorization": "Bearer ${secret}"}}
    new = wrapped(in_config(json.dumps(raw))).data["servers"]["db"]
    assert "secret" not in " ".join(new["args"])
    assert set(new["env"].values()) == {url, "Bearer ${secret}"}


@pytest.mark.parametrize("raw", [{"command": "x"}, {"command": "x", "args": []}])
def test_an_entry_comes_back_after_the_client_has_written_the_file_anew(raw):
    after = wrapped(in_config(json.dumps(raw)))
    anew = ConfigText(after.file, json.dumps(after.data, indent=2, sort_keys=True))
    restored = unwrap_entry(anew, PATH, CLIENTS["gemini"].dialect)
    assert restored.text == json.dumps({"servers": {"db": raw}}, indent=2, sort_keys=True)


def test_a_variable_that_the_user_has_added_does_not_become_a_header():
    after = wrapped(in_config('{"url": "https://a.example", "headers": {"X-Key": "k"}}'))
    edited = after.prepend((*PATH, "env"), '"HTTPS_PROXY": "p"')
    restored = unwrap_entry(edited, PATH, CLIENTS["gemini"].dialect).data["servers"]["db"]
    assert (restored["headers"], restored["env"]) == ({"X-Key": "k"}, {"HTTPS_PROXY": "p"})


def test_an_entry_that_could_not_be_restored_exactly_is_not_wrapped():
    with pytest.raises(CannotEdit):
        wrapped(in_config('{"\\u0063ommand": "x"}'))
