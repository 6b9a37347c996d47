import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from tests.audit.rules.support import audit, audit_input, obj, prices, schema, tool
from tests.support import save_list
from tooltax import TooltaxError, load
from tooltax.audit import inputs
from tooltax.audit.baseline import Baseline
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import SEVERITIES, Finding, ranked
from tooltax.audit.rules import RULES, run_rule
from tooltax.cost import TokenCounter
from tooltax.policy import AuditSettings

BARE = [tool("get_a"), tool("get_b")]


def tools_of(result, rule):
    return {found.server: found.tools for found in result.findings if found.rule == rule}


def test_the_real_catalogs_get_few_warnings_and_no_error(data):
    catalog = load(data / "catalogs")
    notion_tools = [tool.definition for tool in catalog.server("notion").tools]
    result = audit(catalog)
    notion = next(found for found in result.findings if found.rule == "unreachable-defs")

    assert result.at_least("error") == []
    assert 0 < len(result.at_least("warning")) < 150
    assert len({found.rule for found in result.findings[:10]}) >= 5
    assert notion.server == "notion"
    assert 0.65 < notion.tokens_saved / TokenCounter().total(notion_tools) < 0.8
    assert len(result.recommendations) == 21


def test_rules_take_turns_within_a_severity():
    def finding(rule, severity, saved):
        return Finding(rule, severity, "s", "", "", tokens_saved=saved)

    order = [("c", "error", 0), ("a", "warning", 9), ("b", "warning", 1), ("a", "warning", 8)]
    findings = [finding(*row) for row in [*order, ("d", "note", 99)]]

    assert list(ranked(reversed(findings))) == findings


def test_the_json_of_a_finding():
    (error,) = audit(schema(obj(**{"a/b": {"type": "array"}})), "openai").at_least("error")

    assert error.as_json().keys() >= {
        "rule",
        "severity",
        "server",
        "message",
        "fix",
        "tokens_saved",
    }
    assert error.as_json()["tools"] == ["edit_order"]
    assert error.as_json()["places"][0]["pointer"] == "/inputSchema/properties/a~1b"


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"off": ("missing-description",)}, {}),
        ({"off_for": {"one": ("missing-description",)}}, {"two": ("get_a", "get_b")}),
        ({"off_for": {"*_a": ("missing-description",)}}, {"one": ("get_b",), "two": ("get_b",)}),
    ],
)
def test_the_policy_switches_rules_off(settings, left):
    result = audit({"one": BARE, "two": BARE}, settings=AuditSettings(**settings))

    assert tools_of(result, "missing-description") == left


def test_an_unknown_rule_in_the_policy_is_refused():
    with pytest.raises(TooltaxError, match="Did you mean 'huge-enum'"):
        audit(BARE, settings=AuditSettings(off=("huge-enums",)))


def test_a_baseline_hides_what_is_known_and_shows_its_spread(tmp_path):
    path = tmp_path / "baseline.json"
    Baseline.of(audit(BARE).findings).save(path)
    baseline = Baseline.load(path)

    assert baseline.apply(audit(BARE)).findings == ()
    grown = baseline.apply(audit({"shop": [*BARE, tool("get_c")], "new": [tool("get_d")]}))
    assert tools_of(grown, "missing-description") == {"shop": ("get_c",), "new": ("get_d",)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_baseline_of_format_1_opens(tmp_path, encoding):
    path = tmp_path / "baseline.json"
    text = '{"format": 1,\r\n"accepted": [{"rule": "r", "server": "s", "tools": ["t"]}]}'
    path.write_bytes(text.encode(encoding))

    assert Baseline.load(path).accepted == {("r", "s"): {"t"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 2}', "Upgrade tooltax"),
        ("[]", "is not a baseline"),
        ('{"accepted": [{"rule": "r", "server": "s", "tools": "t"}]}', "is not a baseline"),
        ("{", "line 1"),
    ],
)
def test_a_bad_baseline_names_the_cause(tmp_path, text, cause):
    (tmp_path / "b.json").write_text(text)

    with pytest.raises(TooltaxError, match=cause):
        Baseline.load(tmp_path / "b.json")


def test_a_repeat_is_the_same_and_loads_no_rule(tmp_path):
    path = save_list(tmp_path / "shop.json", BARE)
    script = (
        "import sys, tooltax\n"
        "from tooltax.audit.engine import AuditInput, review\n"
        "print(review(AuditInput(tooltax.load(sys.argv[1]))))\n"
        "heavy = {'numpy', 'ctok', 'bpe_openai', 'tooltax.audit.rules'}\n"
        "print(sorted(heavy & set(sys.modules)))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script, path], text=True).splitlines()
        for _ in range(2)
    )

    assert "missing-description" in first[0]
    assert "numpy" not in first[1]
    assert second == [first[0], "[]"]


def test_every_input_is_in_the_cache_key(monkeypatch):
    base = audit_input(BARE)
    changes = {
        "catalog": audit_input(BARE[::-1]).catalog,
        "meter": audit_input(BARE, model="gpt-5").meter,
        "live": True,
        "flags": ("--check-stability",),
        "targets": ("cursor",),
        "settings": AuditSettings(off=("huge-enum",)),
        "second_listing": base.catalog,
        "sources": "other.json",
    }
    keys = [replace(base, **{field: changes[field]}).digest() for field in changes]
    keys += [base.digest(), audit_input(BARE, prices=prices(10)).digest()]
    monkeypatch.setattr(inputs, "_code_stamps", list)

    assert len({*keys, base.digest()}) == len(changes) + 3


KEYWORDS = st.sampled_from(
    [
        *("type", "properties", "items", "required", "enum", "const", "description", "default"),
        *(
            "anyOf",
            "oneOf",
            "allOf",
            "not",
            "$ref",
            "$defs",
            "additionalProperties",
            "action",
            "id",
        ),
    ]
)
WORDS = st.sampled_from(["object", "array", "string", "#", "#/$defs/id", "get", "delete", "The ID"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=4),
    max_leaves=12,
)
NODES = st.dictionaries(KEYWORDS, VALUES, max_size=5)
SCHEMAS = NODES | st.builds(
    lambda root, nodes: root | {"properties": nodes},
    NODES,
    st.dictionaries(KEYWORDS, NODES | VALUES),
)
NAMES = st.sampled_from(["list_open_x", "list_paid_x", "manage", "delete_x"]) | st.text(min_size=1)
EVERYONE = "openai-strict,anthropic-strict,gemini-openapi,claude-code,cursor"


@given(SCHEMAS, st.lists(NAMES, max_size=2), VALUES, st.sampled_from(["", EVERYONE]))
def test_no_rule_crashes_on_any_schema(input_schema, names, hints, target):
    tools = [
        {"name": name, "inputSchema": input_schema, "annotations": hints}
        for name in ("get_old_x", "get_new_x", *names)
    ]
    context = RuleContext(audit_input(tools, target))

    for finding in (found for rule in RULES for found in run_rule(context.for_rule(rule))):
        assert finding.severity in SEVERITIES
        assert set(finding.tools) <= {tool["name"] for tool in tools}
        assert finding.tokens_saved >= 0
        assert not {"\n", "\x1b"} & set(finding.message + finding.fix)
