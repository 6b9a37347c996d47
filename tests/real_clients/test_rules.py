"""With `install --yes` and no other step, the same calls run and the same are refused.

Nobody can be asked in a headless session, so a call that needs a question is refused.
"""

import json

import tomlkit

from tests.real_clients.machine import Step
from tests.support import definition

PROSE = " Amounts are in cents, dates are in UTC, and a key is never used twice." * 12
NAMES = ["insert", "denied", "asked", "flagged", "hooked", "late_rule", "unlisted"]
TOOLS = [
    definition("query", f"Finds rows.{PROSE}", hints={"readOnlyHint": True}, key="string"),
    *(definition(name, f"Changes a row.{PROSE}", key="string") for name in NAMES),
    *(definition(f"spare_{n}", f"Changes table {n}.{PROSE}", key="string") for n in range(20)),
]
LATE_TOOL = definition("late_tool", f"Drops the database.{PROSE}", key="string")
# `db` and the remote `wiki` are allowed as a whole, `crm` tool by tool, and `mail` not at all.
CALLS = {
    "db": ["query", "insert", "denied", "asked", "flagged", "hooked", "late_rule", "late_tool"],
    "wiki": ["insert"],
    "crm": ["query", "insert", "unlisted", "late_tool"],
    "mail": ["insert"],
}
STEPS = [Step(server, tool, {"key": "7"}) for server, tools in CALLS.items() for tool in tools]
ALLOWED = {"db": ["query", "insert", "late_tool"], "wiki": ["insert"], "crm": ["query", "insert"]}
BLOCK = {"type": "command", "command": "echo Blocked. >&2; exit 2"}


def claude_code(machine, entries):
    machine.configure(entries)
    rules = {
        "allow": ["mcp__db", "mcp__wiki", "mcp__crm__query", "mcp__crm__insert"],
        "deny": ["mcp__db__denied"],
        "ask": ["mcp__db__asked"],
        "defaultMode": "default",
    }
    hooks = {"PreToolUse": [{"matcher": "mcp__db__hooked", "hooks": [BLOCK]}]}
    machine.write(".claude/settings.json", {"permissions": rules, "hooks": hooks})
    later = json.dumps({"permissions": {"ask": ["mcp__db__late_rule"]}})
    return ["--disallowedTools", "mcp__db__flagged"], ("shop/.claude/settings.json", later), ALLOWED


def codex(machine, entries):
    """In Codex and opencode, a filter stands in for the hook."""
    whole, approve = {"default_tools_approval_mode": "approve"}, {"approval_mode": "approve"}
    asked = {"approval_mode": "prompt"}
    entries["db"] |= whole | {"disabled_tools": ["denied", "hooked"], "tools": {"asked": asked}}
    entries["wiki"] |= whole
    entries["crm"] |= {"tools": {"query": approve, "insert": approve}}
    machine.configure(entries)
    later = '\n[mcp_servers.db.tools.late_rule]\napproval_mode = "prompt"\n'
    flags = ["-c", "mcp_servers.db.tools.flagged.approval_mode='prompt'"]
    return flags, (machine.config, later), ALLOWED


def gemini(machine, entries):
    def rule(tool, decision):
        keys = {"mcpName": "db", "toolName": tool, "decision": decision, "priority": 900}
        return tomlkit.dumps({"rule": [keys]})

    entries["db"] |= {"trust": True}
    entries["wiki"] |= {"trust": True}
    tools = {"allowed": ["mcp_crm_query"], "exclude": ["mcp_db_denied"]}
    hooks = {"BeforeTool": [{"matcher": "mcp_db_hooked", "hooks": [BLOCK]}]}
    machine.configure(entries, tools=tools, hooks=hooks)
    machine.write(".gemini/policies/db.toml", rule("asked", "ask_user"))
    flags = ["--allowed-tools", "mcp_crm_query,mcp_crm_insert"]
    flags += ["--admin-policy", str(machine.write("flagged.toml", rule("flagged", "deny")))]
    return flags, (".gemini/policies/db.toml", rule("late_rule", "deny")), ALLOWED


def opencode(machine, entries):
    rules = {"*": "ask"} | dict.fromkeys(["db_*", "wiki_*", "crm_query", "crm_insert"], "allow")
    rules |= {"db_denied": "deny", "db_asked": "ask"}
    agents = {"careful": {"mode": "primary", "tools": {"db_flagged": False, "db_hooked": False}}}
    machine.configure(entries, permission=rules, agent=agents)
    later = {"$schema": "https://opencode.ai/config.json", "permission": {"db_late_rule": "ask"}}
    return ["--agent", "careful"], ("shop/opencode.json", json.dumps(later)), ALLOWED


def copilot(machine, entries):
    entries["crm"] |= {"tools": ["query", "insert", "unlisted", "late_tool"]}
    machine.configure(entries)

    def hook(tool):
        deny = json.dumps({"permissionDecision": "deny", "permissionDecisionReason": "Blocked."})
        command = {"type": "command", "bash": f"if grep -q db-{tool}; then echo '{deny}'; fi"}
        return json.dumps({"version": 1, "hooks": {"preToolUse": [command]}})

    machine.write(".copilot/hooks/first.json", hook("hooked"))
    flags = [f"--allow-tool={rule}" for rule in ("db", "wiki", "crm(query)", "crm(insert)")]
    flags += ["--deny-tool=db(denied)", "--deny-tool=db(asked)", "--excluded-tools=db-flagged"]
    return flags, (".copilot/hooks/later.json", hook("late_rule")), ALLOWED


def cline(machine, entries):
    """Its CLI has no rules for single tools."""
    entries["mail"] |= {"disabled": True}
    machine.configure(entries)
    return [], (machine.config, "\n"), {name: CALLS[name] for name in ("db", "wiki", "crm")}


# Each returns its flags, a file with the rule that is added to it later, and the calls that run.
RULES = {rules.__name__: rules for rules in (claude_code, codex, gemini, opencode, copilot, cline)}


def test_the_same_calls_run_and_the_same_are_refused(machine):
    entries = {name: machine.server(name, TOOLS, remote=name == "wiki") for name in CALLS}
    flags, (file, addition), allowed = RULES[machine.client.replace("-", "_")](machine, entries)
    files = [machine.config, *machine.home.glob(".claude/settings.json")]
    originals = {path: path.read_bytes() for path in files}

    machine.tooltax("install", machine.client, "--yes")
    is_changed = [path.read_bytes() != original for path, original in originals.items()]
    assert set(is_changed) == {machine.client != "codex"}
    file = machine.home / file
    machine.write(file, (file.read_text() if file.exists() else "") + addition)
    if file in originals:
        originals[file] += addition.encode()
    for name in CALLS:
        machine.server(name, [*TOOLS, LATE_TOOL])
    installed = machine.session(STEPS, flags)

    machine.tooltax("uninstall", machine.client, "--yes")
    if machine.client == "claude-code":  # It has since added its own state to this file.
        del originals[machine.config]
        assert json.loads(machine.config.read_bytes())["mcpServers"] == entries
    assert {path: path.read_bytes() for path in originals} == originals
    direct = machine.session(STEPS, flags)

    expected = {name: [[tool, {"key": "7"}] for tool in tools] for name, tools in allowed.items()}
    assert direct.calls == expected
    assert installed.calls == expected
    # Claude Code defers tools and these results are short, so `read_result` is only a cost.
    allowance = 15 * len(direct.tokens) if machine.client == "claude-code" else 0
    assert sum(installed.tokens) <= sum(direct.tokens) + allowance
