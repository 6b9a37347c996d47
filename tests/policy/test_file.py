import re
from dataclasses import fields
from pathlib import Path

import pytest

from tests.support import definition, save_list
from tests.surface.support import READS, enum, surface_of
from tooltax.errors import TooltaxError
from tooltax.policy import AuditSettings, Merge, Override, Policy, Split, Tightening

MANUAL = (Path(__file__).parents[2] / "docs" / "policy.md").read_text("utf-8")
MANUAL_SERVERS = {
    "github": [
        definition("get_file_contents", hints=READS),
        definition("list_issues", hints=READS, owner="string", repo="string", since="string"),
        definition("label_write", method=enum("list", "create", "update", "delete")),
        definition("issue_read", hints=READS, method=enum("get", "get_comments")),
        definition("list_gists", hints=READS),
        definition("get_gist", hints=READS, gist_id="string"),
        definition("create_gist"),
    ],
    "tavily": [definition("search")],
    "shop": [
        definition("orders_by_customer", "", ["customer"], READS, customer="string"),
        definition("orders_by_status", "", ["status"], READS, status="string"),
    ],
}


@pytest.mark.parametrize("example", re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
def test_every_example_of_the_manual_loads_and_applies(example):
    surface = surface_of(example, **MANUAL_SERVERS)
    assert surface.policy != Policy()
    assert [line for line in surface.notices if not line.startswith(("Read-only", "Left"))] == []


def test_the_manuals_python_runs(tmp_path, monkeypatch):
    save_list(tmp_path / "github.json", MANUAL_SERVERS["github"])
    (tmp_path / "tooltax.toml").write_text("format = 1")
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], scope)
    assert scope["call"].tool.key == "github__get_gist"


@pytest.mark.parametrize("table", [Policy, Override, Tightening, Merge, Split, AuditSettings])
def test_the_manual_names_every_key(table):
    for field in fields(table):
        assert re.search(rf"[`\[\n.]{field.name}\b", MANUAL), field.name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("denny = []", "unknown key 'denny'. Did you mean 'deny'?"),
        ("read-only = []", "Did you mean 'read_only'?"),
        ("[audit]\nmodle = 'x'", "'modle' in [audit]. Did you mean 'model'?"),
        ("[audit]\ndeny = ['x']", "belongs at the top of the file"),
        ("[tools.a]\ntighten.b = { enmu = [1] }", "[tools.a.tighten.b]. Did you mean 'enum'?"),
        ("[split.a]\nzzz = 1", "The keys here are by, groups."),
        ("deny = 'x'", '`deny` must be a list, such as ["a", "b"], not "x".'),
        ("deny = ['x', 3]", "item 2 of `deny` must be text in quotes, not 3."),
        ("access = 'rw'", '`access` must be "read-only" or "read-write", not "rw".'),
        ("allow = 'x'", "`allow` must be a list"),
        ("allow = [1]", "item 1 of `allow` must be text"),
        ("[tools.a]\ntighten.b = { minimum = true }", "must be a number, not true."),
        ("[tools.a]\nfixed = 1", "`tools.a.fixed` must be a table"),
        ("apps = 1", "must be true or false"),
        ("always_load = 'yes'", "must be true or false"),
        ("tools = ['a']", "`tools` must be a table"),
        ("[[merge]]\ntools = ['a']", "`merge` must be a table"),
        ("confirm = ['@destructve']", "Did you mean '@destructive'?"),
        ("read_only = ['@write']", "Groups work in"),
        ("deny = [' ']", "names nothing"),
        ("deny = ['a__b:']", "names nothing"),
        ("[merge.a__b]", "needs `tools`"),
        ("[merge.a__b]\nactions = { x = 'p' }\ntools = ['x']", "two actions named 'x'"),
        ("[split.a]\ngroups = { x = ['p'], y = ['P'] }", "an operation twice"),
        ("[tools.a]\nname = 'two words'", "cannot name a tool"),
        ("[tools.a]\ntighten.b = { pattern = '(' }", "not a regular expression"),
        ("[tools.a]\ntighten.b = { format = 'dat' }", "unknown `format`"),
        ("[tools.a]\ntighten.b = { enum = [] }", "empty `enum`"),
        ("[tools.a]\nfixed.b = 1\ntighten.b = { enum = [1] }", "also fixed"),
        ("[tools.a]\nfixed.b = nan", "not a finite number"),
        ("format = 2\nnew_key = 1", "Upgrade tooltax"),
        ("deny = [", "not valid TOML"),
    ],
)
def test_an_error_is_told_in_plain_words(text, message):
    with pytest.raises(TooltaxError) as caught:
        Policy.parse(text, "p.toml")
    assert str(caught.value).startswith("p.toml: ")
    assert message in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "tooltax.toml"
    path.write_bytes(newline.join(["# é", "", "deny = ['é']", ""]).encode(encoding))
    assert Policy.load(path) == Policy(deny=("é",))


def test_a_date_is_sent_as_text():
    assert Policy.parse("[tools.a]\nfixed.day = 2026-01-31").tools["a"].fixed == {
        "day": "2026-01-31"
    }


def test_flags_override_only_what_they_give():
    policy = Policy(access="read-write", deny=("x",)).with_flags(mode="static")
    assert policy == Policy(access="read-write", mode="static", deny=("x",))
    assert policy.with_flags(access="read-only").access == "read-only"


def test_rules_are_off_everywhere_or_by_server_or_tool():
    audit = AuditSettings(off=("a",), off_for={"GitHub": ("b",), "git__log*": ("c",), "x": ("d",)})
    assert audit.is_off("a")
    assert audit.is_off("b", "github") and audit.is_off("b", "github", "any")
    assert audit.is_off("c", "git", "log_all") and audit.is_off("d", "git", "x")
    assert not (audit.is_off("b") or audit.is_off("b", "git") or audit.is_off("c", "git"))
    assert audit.named_rules == {"a", "b", "c", "d"}
