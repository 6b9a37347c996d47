import copy
import json

import pytest

from tests.audit.rules.support import audit, found, obj, prices, schema, severities, tool
from tooltax import TooltaxError
from tooltax.audit.targets import parse_targets
from tooltax.cost import TokenCounter
from tooltax.schema import follow, pointer
from tooltax.sources import SourceRequest, resolve

STRING = {"type": "string"}


def deep(node):
    def plant(definition):
        rows = {"type": "array", "items": {"anyOf": [obj(cell=node), {"type": "null"}]}}
        definition["inputSchema"]["properties"]["sheet"] = obj(rows=rows)

    return plant


def at_root(**keywords):
    return lambda definition: definition["inputSchema"].update(keywords)


def parameter(name):
    return lambda definition: definition["inputSchema"]["properties"].update({name: STRING})


def named(name):
    return lambda definition: definition.update(name=name)


# The rule, the target, the fault, and the nearest valid form.
PLANTS = [
    ("invalid-schema", "", deep({"type": "text"}), deep(STRING)),
    ("dangling-ref", "", deep({"$ref": "#/properties/shet"}), deep({"$ref": "#/properties/sheet"})),
    ("array-items", "", deep({"type": ["array", "null"]}), deep({"type": "array", "items": {}})),
    ("root-combinator", "", at_root(anyOf=[{"required": ["a"]}]), deep({"anyOf": [STRING]})),
    ("root-type", "", at_root(type="string"), at_root(type="object")),
    ("property-key", "", parameter("$top"), parameter("page.top-n")),
    ("name-characters", "", named("list things"), named("list-things")),
    ("name-length", "", named("n" * 65), named("n" * 64)),
    ("duplicate-name", "", named("get_tag"), named("get_Tag")),
    ("prefixed-name", "cursor", named("n" * 54), named("n" * 53)),
    ("prefixed-name", "claude-code", named("n" * 116), named("n" * 115)),
    ("prefixed-name", "opencode", named("n" * 58), named("n" * 57)),
]


@pytest.fixture(params=["own", "real"])
def github(request):
    if request.param == "own":
        return [tool(name, f"The tool {name}.", id="string") for name in ("get_tag", "a", "b", "c")]
    path = request.getfixturevalue("data") / "catalogs" / "github.json"
    return json.loads(path.read_bytes())["tools"]


@pytest.mark.parametrize(("rule", "target", "fault", "valid"), PLANTS)
def test_a_planted_fault_is_found_and_its_valid_twin_is_not(github, rule, target, fault, valid):
    def planted(change):
        tools = list(github)
        victim = tools[len(tools) * 3 // 4] = copy.deepcopy(tools[len(tools) * 3 // 4])
        change(victim)
        return victim, found(rule, {"github": tools}, target)

    victim, (finding,) = planted(fault)

    assert (finding.severity, finding.tools) == ("error", (victim["name"],))
    assert follow("#" + pointer(finding.places[0].path), victim) is not None
    assert planted(valid)[1] == []


def test_list_errors_on_a_real_catalog(data):
    tools = json.loads((data / "catalogs" / "gitlab.json").read_bytes())["tools"]
    tokens = TokenCounter().total(tools)

    assert severities("tool-count", tools[:129], "vscode") == ["error"]
    assert severities("tool-count", tools[:128], "vscode") == []
    assert severities("context-overflow", tools, prices=prices(tokens // 2)) == ["error"]
    assert severities("context-overflow", tools, prices=prices(tokens)) == []


@pytest.mark.parametrize(
    ("target", "says"),
    [
        ("", "Anthropic and OpenAI refuse edit_order"),
        ("claude-code", "Anthropic refuses edit_order"),
        ("openai-chat", "OpenAI Chat Completions refuses edit_order"),
        ("cursor,anthropic", "Anthropic refuses edit_order"),
    ],
)
def test_an_error_names_who_refuses(target, says):
    (finding,) = found("root-combinator", schema(obj() | {"oneOf": [obj()]}), target)

    assert finding.message.startswith(says)


def test_no_provider_is_said_to_refuse_a_tool_that_it_takes():
    (finding,) = found("name-characters", [tool("a.b"), tool("9lives")])

    assert finding.message.startswith("Anthropic and OpenAI refuse a.b:")
    assert finding.tools == ("a.b", "9lives")


def test_for_narrows_errors_but_a_broken_schema_stays_a_warning():
    tools = schema(obj(tags={"type": "array"}, to={"$ref": "#/nowhere"}))

    assert audit(tools, "anthropic").at_least("error") == []
    assert severities("dangling-ref", tools, "anthropic") == ["warning"]


def test_a_strict_mode_binds_only_its_own_provider():
    tools = schema(obj(n={"type": "integer", "maximum": 9}))

    assert audit(tools).at_least("error") == []
    assert found("strict-bounds", tools, "anthropic,openai-strict") == []


def test_a_client_that_cleans_names_spares_the_error():
    assert audit([tool("orders.search")], "claude-code").at_least("error") == []
    assert severities("prefixed-name", [tool("orders.search")], "zed") == ["error"]


def test_with_no_client_a_long_prefixed_name_is_a_warning():
    assert severities("prefixed-name", [tool("n" * 60)]) == ["warning"]
    assert severities("prefixed-name", [tool("n" * 60)], "anthropic") == []


@pytest.mark.parametrize(
    ("target", "model", "expected"),
    [
        ("", None, ["note"]),
        ("anthropic", None, []),
        ("claude-code", None, []),
        ("vscode", None, ["error"]),
        ("gemini", None, ["error"]),
        ("", "gemini-2.5-pro", ["error"]),
        ("", "llama3", ["note"]),
    ],
)
def test_a_cap_is_an_error_only_where_it_binds(target, model, expected):
    tools = [tool(f"t{n}") for n in range(513)]

    assert severities("tool-count", tools, target, model=model) == expected


def test_deferred_tools_do_not_overflow():
    tools = [tool(f"t{n}", "Gives a report.") for n in range(100)]

    assert found("context-overflow", tools, prices=prices(1000))
    assert found("context-overflow", tools, "claude-code", prices=prices(1000)) == []


def test_an_unknown_window_is_said_to_be_unchecked():
    assert any("Overflow was not checked" in n for n in audit([tool("a")], prices=None).notes)


def clients(folder, **servers_by_file):
    files = {
        "vscode": (".vscode/mcp.json", "servers"),
        "cursor": (".cursor/mcp.json", "mcpServers"),
    }
    paths = []
    for client, names in servers_by_file.items():
        name, root = files[client]
        paths.append(folder / name)
        paths[-1].parent.mkdir(exist_ok=True)
        paths[-1].write_text(json.dumps({root: {name: {"command": name} for name in names}}))
    return resolve(SourceRequest(tuple(map(str, paths)))).setups


def test_clients_are_never_summed(tmp_path):
    tools = [tool(f"t{n}", f"Tool {n}.") for n in range(100)]
    servers = {"a": tools, "b": tools}

    apart = audit(servers, setups=clients(tmp_path, vscode=["a"], cursor=["b"]))
    together = audit(servers, setups=clients(tmp_path, vscode=["a", "b"]))

    rules = {"tool-count", "connected-twice", "name-clash"}
    assert rules & {finding.rule for finding in apart.findings} == set()
    assert rules & {finding.rule for finding in together.findings} == rules - {"name-clash"}
    assert "200 tools in VS Code" in together.at_least("error")[0].message


def test_targets_are_parsed_leniently_and_a_slip_names_the_valid_ones():
    assert parse_targets(["OpenAI, cursor", "openai"]) == ("cursor", "openai")
    with pytest.raises(TooltaxError, match=r"Did you mean 'anthropic'.*openai-strict.*windsurf"):
        parse_targets(["antropic"])


@pytest.mark.parametrize(
    ("target", "expected"),
    [("openai-strict", ["error"]), ("openai", ["warning"]), ("anthropic-strict", [])],
)
def test_lookaround_is_an_error_only_in_openais_strict_mode(target, expected):
    tools = [tool("send", to={"type": "string", "pattern": "^(?!x)"})]

    assert severities("pattern-lookaround", tools, target) == expected


def test_names_that_a_client_makes_one_are_both_named():
    names = [f"{verb}_order_of_a_registered_customer" for verb in ("get", "cancel")]
    servers = {"acme-production-order-management": [tool(name) for name in names]}

    (finding,) = found("shortened-name", servers, "gemini")

    assert finding.tools == tuple(names)
    assert all(name in finding.message for name in names)
    assert found("shortened-name", {"acme": [tool(n + "_" * 40) for n in names]}, "gemini") == []
    assert severities("shortened-name", [tool("a.b"), tool("a_b")], "claude-code") == ["error"]
    numbered = [tool("n" * 64 + end) for end in "ab"]
    assert found("shortened-name", numbered, "copilot") == []
