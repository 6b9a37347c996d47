"""No guard gets weaker, and no call that worked is refused."""

import asyncio
import json
from pathlib import Path

import pytest

from tests.install.support import (
    TOOLS,
    call_through,
    config,
    entry,
    install,
    prepared,
    served,
    toml_entry,
    user_file,
    words,
)
from tests.servers import scripted
from tests.support import definition, save_list
from tooltax.clients import CLIENTS
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.runtime import Pool, Toolbox

pytestmark = pytest.mark.usefixtures("unrehearsed")

POLICY = "~/.gemini/policies/mine.toml"


@pytest.fixture
def searching():
    return config("~/policy.toml", '# Mine\naccess = "read-write"\n[audit]\noff = []\n')


def claude(**permissions):
    config("~/.claude.json", {"mcpServers": {"db": entry(), "web": entry()}})
    config("~/.claude/settings.json", {"permissions": permissions})


def test_deny_and_ask_rules_hold_through_the_gateway(searching):
    claude(deny=["mcp__db__drop"], ask=["mcp__db__query"], allow=["mcp__db__vacuum"])
    installation = install("claude-code", policy=searching)
    policy = installation.surface.policy
    assert (policy.deny, policy.confirm) == (("db__drop",), ("db__query", "web__@destructive"))
    assert installation.policy_path.read_text().startswith("# Mine")
    keys = ("db__drop", "db__query", "web__drop", "db__vacuum", "web__insert")
    calls = [("call_write_tool", {"name": key, "arguments": {}}) for key in keys]
    calls[1] = ("call_read_tool", calls[1][1])
    _, *results = call_through("claude-code", *calls)
    assert ["structuredContent" in each for each in results] == [False, False, False, True, True]


def test_where_every_tool_is_listed_the_client_goes_on_approving_each():
    claude(ask=["mcp__web"])
    policy = prepared("claude-code").surface.policy
    assert (policy.mode, policy.access, policy.confirm) == ("static", "read-write", ("web__*",))


def test_an_approval_that_waits_for_the_gateways_name_is_not_taken_for_the_tools():
    claude(allow=["mcp__tooltax", "mcp__web__*"])
    assert prepared("claude-code").surface.policy.confirm == ("db__drop", "db__vacuum")


def test_a_projects_ask_rule_is_carried_and_its_allow_rule_is_not(searching):
    claude()
    rules = {"ask": ["mcp__db__query"], "allow": ["mcp__web"], "deny": ["mcp__db__insert"]}
    config(".claude/settings.local.json", {"permissions": rules})
    policy = prepared("claude-code", policy=searching).surface.policy
    assert policy.confirm == ("db__query", "db__@destructive", "web__@destructive")
    assert policy.deny == ()


def test_rules_and_hooks_that_name_a_tool_are_listed_without_their_commands():
    claude(allow=["mcp__db__query", "mcp__dbx__query", "Bash(ls)"])
    hooks = [{"matcher": each, "hooks": []} for each in ("mcp__.*__drop", "mcp__.*", "Bash")]
    config(".claude/settings.json", {"hooks": {"PreToolUse": hooks}})
    config("~/.claude/agents/a.md", "---\ntools: Read, mcp__web__query\n---\n")
    found = {(each.where, each.text) for each in prepared("claude-code").mentions}
    assert found == {
        ("permissions.allow", "mcp__db__query"),
        ("hooks.PreToolUse.matcher", "mcp__.*__drop"),
        ("line 2", "mcp__web__query"),
    }


def test_codex_approval_modes(searching):
    text = toml_entry("a", 'default_tools_approval_mode = "approve"\n')
    text += '[mcp_servers.a.tools.drop]\napproval_mode = "prompt"\n'
    text += toml_entry("b", 'default_tools_approval_mode = "writes"\ndisabled_tools = ["drop"]\n')
    config("~/.codex/config.toml", text)
    installation = install("codex", policy=searching)
    assert {"a__drop", "b__@write"} <= set(installation.surface.policy.confirm)
    assert (
        installation.surface.decide(installation.before.catalog.get("a__vacuum")).verdict == "allow"
    )
    assert "approv" not in json.dumps(installation.gateway.raw | {"args": []})
    assert not served(installation)["b"].tool_filter.admits("drop")


def test_a_client_that_cannot_confirm_goes_on_approving_each_destructive_tool(searching):
    config("~/.gemini/settings.json", {"mcpServers": {"db": entry(), "web": entry(trust=True)}})
    installation = install("gemini", policy=searching)
    policy = installation.surface.policy
    assert (installation.staying, policy.confirm, policy.by_name) == ({}, (), ("db__@destructive",))
    assert "trust" not in installation.gateway.raw
    carried = [
        ("call_write_tool", {"name": key}) for key in ("db__drop", "db__insert", "web__drop")
    ]
    names, *results = call_through("gemini", *carried, ("db__drop", {}))
    assert names[3:] == ["db__drop", "db__vacuum"]
    assert ["structuredContent" in each for each in results] == [False, True, True, True]


def test_a_tool_that_its_server_marks_for_consent_stays_listed(home, searching):
    marked = TOOLS[0] | {"_meta": {"anthropic/requiresUserInteraction": True}}
    save_list(home / "tools.json", [marked, TOOLS[1]])
    config("~/.gemini/settings.json", {"mcpServers": {"db": entry(trust=True)}})
    assert list(prepared("gemini", policy=searching).surface.shown) == ["query"]


def test_a_plan_searches_only_where_that_hides_enough(home):
    def many(stem, **more):
        return [definition(f"{stem}{n}", "Does a thing. " * 60, **more) for n in range(30)]

    save_list(home / "tools.json", many("write"))
    config("~/.gemini/settings.json", {"mcpServers": {"db": entry()}})
    assert install("gemini").surface.policy.mode == "static"
    save_list(home / "tools.json", many("write")[:3] + many("read", hints={"readOnlyHint": True}))
    installation = install("gemini")
    assert list(installation.surface.shown) == ["write0", "write1", "write2"]
    assert installation.after.up_front_tokens * 3 < installation.before.up_front_tokens
    assert prepared("gemini").changes_nothing


def test_trust_in_the_gateway_holds_for_its_servers_and_not_for_a_new_one():
    path = config("~/.gemini/settings.json", {"mcpServers": {"db": entry()}})
    gateway = install("gemini").gateway.raw | {"trust": True}
    config(path, {"mcpServers": {"tooltax": gateway, "web": entry()}})
    installation = prepared("gemini")
    assert installation.cut.moved == ("db",)
    assert "Take that trust away" in installation.staying["web"]


def test_a_tool_that_was_approved_under_its_new_name_stays_approved():
    claude()
    install("claude-code")
    config("~/.claude/settings.json", {"permissions": {"allow": ["mcp__tooltax__db__drop"]}})
    assert prepared("claude-code").changes_nothing


@pytest.mark.parametrize("cached", [True, False])
def test_a_server_that_is_down_stays_under_the_policy(home, cached, monkeypatch):
    config("~/.cursor/mcp.json", {"mcpServers": {"db": entry()}})
    install("cursor", access="read-only")
    (home / "tools.json").unlink()
    if not cached:
        monkeypatch.setenv("ANOTHER_ACCOUNT", "1")
    installation = prepared("cursor")
    assert installation.changes_nothing and "db stays behind" in installation.notes[0]
    assert len(installation.before.catalog) == len(TOOLS) * cached


def test_a_tool_that_vscode_may_never_approve_by_itself_is_confirmed():
    config(user_file("vscode"), {"servers": {"My DB": entry(), "web": entry()}})
    rules = {"my-db/query": False, "web/query": True, "runInTerminal": False}
    config(".vscode/settings.json", {"chat.tools.eligibleForAutoApproval": rules})
    assert prepared("vscode").surface.policy.confirm == ("My DB__query",)


@pytest.mark.parametrize(
    ("client", "file", "text", "staying"),
    [
        ("cursor", "~/.cursor/cli-config.json", '{"permissions": {"deny": ["Mcp(db:dr*)"]}}', 1),
        ("cursor", ".cursor/cli.json", '{"permissions": {"deny": ["Mcp(*:drop)"]}}', 1),
        ("cursor", ".cursor/cli.json", '{"permissions": {"allow": ["Mcp(db:*)"]}}', 0),
        ("gemini", POLICY, 'mcpName = "*"\ntoolName = ["drop"]\ndecision = "deny"', 1),
        ("gemini", POLICY, 'toolName = "mcp_*_drop"\ndecision = "ask_user"', 1),
        ("gemini", POLICY, 'mcpName = "*"\ndecision = "ask_user"', 0),
        ("gemini", POLICY, 'toolName = "run_shell_command"\ndecision = "deny"', 0),
    ],
)
def test_a_rule_that_no_policy_can_hold_keeps_its_server(client, file, text, staying):
    others = entry()
    save_list(Path.home() / "few.json", TOOLS[:1])
    others["args"][-1] = f"--tools={Path.home() / 'few.json'}"
    config(user_file(client), {"mcpServers": {"db": entry(), "web": others}})
    config(file, f"[[rule]]\n{text}" if client == "gemini" else text)
    assert list(prepared(client).staying) == ["db"] * staying


def test_a_codex_that_never_asks_keeps_a_server_that_runs_by_its_approval():
    approved = toml_entry("db", 'default_tools_approval_mode = "approve"\n')
    config("~/.codex/config.toml", 'approval_policy = "never"\n' + approved + toml_entry("web"))
    assert "never asks" in prepared("codex").staying["db"]


def test_a_client_that_runs_only_allowed_tools_would_run_none_of_the_gateways():
    claude(defaultMode="dontAsk", allow=["mcp__db__query"])
    settings = {"agent": {"tool_permissions": {"default": "deny"}}}
    config("~/.config/zed/settings.json", settings | {"context_servers": {"db": entry()}})
    for client in ("claude-code", "zed"):
        with pytest.raises(TooltaxError, match="only the tools that a rule allows"):
            prepared(client)


def test_opencode_allows_by_default_and_cannot_be_asked(searching):
    servers = {name: {"type": "local", "command": words()} for name in ("db", "web", "ops")}
    settings = {
        "permission": {"db_drop": "ask", "web_drop": "deny"},
        "agent": {"plan": {"tools": {"ops_*": False}}},
    }
    config("~/.config/opencode/opencode.json", {"mcp": servers} | settings)
    installation = prepared("opencode", policy=searching)
    assert (installation.cut.moved, installation.surface.policy.deny) == (("web",), ("web__drop",))
    assert "A rule asks" in installation.staying["db"] and "plan" in installation.staying["ops"]


def test_a_rule_that_asks_about_everything_also_asks_about_the_gateway(searching):
    servers = {"db": {"type": "local", "command": words()}}
    config("~/.config/opencode/opencode.json", {"mcp": servers, "permission": {"*": "ask"}})
    assert list(prepared("opencode", policy=searching).surface.shown) == ["drop", "vacuum"]


def test_geminis_policy_files_keep_a_server_and_its_exclusions_are_denied():
    settings = {"mcpServers": {"db": entry(), "web": entry()}, "tools": {"exclude": ["drop"]}}
    config("~/.gemini/settings.json", settings)
    rule = '[[rule]]\nmcpName = "{}"\ndecision = "{}"\n'
    config("~/.gemini/policies/a.toml", rule.format("db", "deny") + rule.format("web", "allow"))
    installation = prepared("gemini")
    assert (list(installation.staying), installation.surface.policy.deny) == (
        ["db"],
        ("web__drop",),
    )


def test_zeds_denied_tools_stay_off(home, monkeypatch):
    permissions = {"tools": {"mcp:db:drop": {"default": "deny"}}}
    settings = {"context_servers": {"db": entry()}, "agent": {"tool_permissions": permissions}}
    config("~/.config/zed/settings.json", settings)
    assert prepared("zed").surface.policy.deny == ("db__drop",)


def test_settings_that_would_cut_off_the_gateway_stop_the_install():
    config("~/.gemini/settings.json", {"mcpServers": {"db": entry()}, "mcp": {"allowed": ["db"]}})
    with pytest.raises(TooltaxError, match="would switch off the server 'tooltax'"):
        prepared("gemini")


def test_a_list_of_forbidden_servers_is_not_escaped():
    claude()
    config("~/.claude/settings.json", {"deniedMcpServers": [{"serverName": "db"}]})
    with pytest.raises(TooltaxError, match=r"db: .*which servers may run"):
        prepared("claude-code")


@pytest.mark.parametrize(
    ("client", "file", "settings", "reason"),
    [
        (
            "claude-code",
            ".claude/settings.json",
            {"permissions": {"deny": ["mcp__db__drop(table:users)"]}},
            "by their arguments",
        ),
        ("gemini", ".gemini/settings.json", {"tools": {"core": ["read_file"]}}, "tools.core"),
        ("gemini", ".gemini/settings.json", {"tools": {"sandbox": "docker"}}, "sandbox"),
        ("gemini", ".gemini/settings.json", {"policyPaths": ["~/rules"]}, "restricts its tools"),
        ("copilot", "~/.copilot/settings.json", {"sandbox": {"enabled": True}}, "sandbox"),
        (
            "vscode",
            ".vscode/settings.json",
            {"chat.mcp.deniedServers": [{"serverName": "db"}]},
            "which servers",
        ),
        (
            "opencode",
            "opencode.json",
            {"agent": {"a": {"permission": {"*_drop": "deny"}}}},
            "agent a",
        ),
    ],
)
def test_a_guard_that_the_gateway_would_escape_keeps_its_server(client, file, settings, reason):
    root = next(kind.root[0] for kind in CLIENTS[client].files if not kind.borrowed)
    config(user_file(client), {root: {"db": entry()}})
    config("~/rules/a.toml", '[[rule]]\nmcpName = "db"\ndecision = "deny"')
    config(file, settings)
    with pytest.raises(TooltaxError, match=reason):
        prepared(client)


def test_claude_code_has_no_allow_rule_for_all_servers(searching):
    claude(allow=["*", "mcp__*", "mcp__d*__drop"], deny=["Bash(rm *)"])
    confirm = prepared("claude-code", policy=searching).surface.policy.confirm
    assert confirm == ("db__@destructive", "web__@destructive")


def test_a_codex_that_turns_down_questions_keeps_destructive_tools_listed(searching):
    granular = "approval_policy.granular.mcp_elicitations = false\n"
    config("~/.codex/config.toml", granular + toml_entry("db"))
    assert list(prepared("codex", policy=searching).surface.shown) == ["drop", "vacuum"]


def test_a_server_with_a_malformed_tool_stays_also_once_it_is_cached():
    config("~/.cursor/mcp.json", {"mcpServers": {"odd": entry("malformed"), "db": entry()}})
    for _ in range(2):
        assert "would lose a tool" in prepared("cursor").staying["odd"]


def test_what_cannot_move_stays_as_it_is_with_the_reason():
    staying = {
        "off": (entry(disabled=True), "switched off"),
        "prompted": (entry(env={"KEY": "${input:key}"}), "only the client can fill in"),
        "login": (entry(auth={"CLIENT_ID": "x"}), "Only Cursor can act on its `auth`"),
        "broken": (entry("exit"), "could not use it"),
        "odd": (entry("malformed"), "would lose a tool"),
    }
    servers = {name: raw for name, (raw, _) in staying.items()}
    path = config("~/.cursor/mcp.json", {"mcpServers": servers | {"db": entry()}})
    installation = install("cursor")
    assert all(reason in installation.staying[name] for name, (_, reason) in staying.items())
    assert json.loads(path.read_text())["mcpServers"] == servers | {
        "tooltax": installation.gateway.raw
    }
    assert "cannot read switches in the editor" in installation.notes[0]


def test_the_list_waits_for_a_slow_server_whose_tools_only_it_can_offer(monkeypatch):
    monkeypatch.setattr("tooltax.runtime.pool.backend.BRIEF_WAIT_SECONDS", 0)

    async def listed():
        pool = Pool([scripted(tools=Path.home() / "tools.json")])
        async with Toolbox(pool, Policy("read-write", by_name=("drop",))) as toolbox:
            return [tool["name"] for tool in await toolbox.tools()]

    assert "drop" in asyncio.run(listed())
