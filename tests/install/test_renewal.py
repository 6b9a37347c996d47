"""Approvals follow a tool to its new name, and never reach another tool."""

import json
from pathlib import Path

import pytest

from tests.install.support import config, entry, install, prepared, toml_entry, uninstall, user_file
from tooltax.errors import TooltaxError
from tooltax.report.install import install_done, install_preview

pytestmark = pytest.mark.usefixtures("unrehearsed")


def searching():
    return config("~/policy.toml", 'access = "read-write"\n')


def claude(*allowed):
    config("~/.claude.json", {"mcpServers": {"db": entry(), "web": entry()}})
    return config("~/.claude/settings.json", {"permissions": {"allow": allowed}})


def test_an_entrys_approvals_are_written_under_the_new_names():
    text = toml_entry("db", 'tools.insert.approval_mode = "approve"\n') + toml_entry("web")
    path = config("~/.codex/config.toml", text)
    assert install("codex").gateway.raw["tools"] == {"db__insert": {"approval_mode": "approve"}}
    assert prepared("codex").changes_nothing
    uninstall("codex")
    assert path.read_text() == text


def test_a_call_tool_is_never_approved_for_the_user():
    everything = ["query", "insert", "drop", "vacuum"]
    config(user_file("cline"), {"mcpServers": {"db": entry(autoApprove=everything)}})
    installation = prepared("cline", policy=searching())
    assert installation.gateway.raw["autoApprove"] == ["drop", "vacuum"]
    assert installation.renewal.advised == ["call_read_tool", "call_write_tool", "find_tools"]


def test_rules_for_the_settings_are_saved_for_the_user_to_add():
    settings = claude("mcp__db__insert", "mcp__web__q*")
    before = settings.read_bytes()
    installation = install("claude-code")
    saved = installation.place.store.approvals
    rules = ["mcp__tooltax__db__insert", "mcp__tooltax__web__query"]
    assert json.loads(saved.read_text()) == {"permissions": {"allow": rules}}
    assert "db__insert, web__query: Not approved under" in install_preview(installation).render()
    assert saved.name in install_done(installation).render()
    assert settings.read_bytes() == before
    claude("mcp__db__insert", *rules)
    assert prepared("claude-code").renewal.advised == []
    uninstall("claude-code")
    assert not saved.exists()


def test_a_call_tool_is_advised_only_if_all_that_it_runs_unasked_was_approved():
    claude("mcp__db", "mcp__web__query")
    renewal = prepared("claude-code", policy=searching()).renewal
    assert renewal.advised == ["call_read_tool", "find_tools"]
    assert renewal.mixed == ["db__drop", "db__insert", "db__vacuum"]


def test_another_server_does_not_inherit_the_approval_of_a_bare_name():
    path = config(user_file("cline"), {"mcpServers": {"db": entry(autoApprove=["drop"])}})
    first = install("cline")
    record = json.loads(first.place.store.record.read_text())
    config(first.place.store.record, record | {"entries": {}})
    config(path, {"mcpServers": {"tooltax": first.gateway.raw, "web": entry()}})
    with pytest.raises(TooltaxError, match="Take that trust away"):
        prepared("cline")


@pytest.mark.parametrize("broken", [False, True])
def test_an_approval_that_was_taken_back_is_not_written_again(broken):
    path = config(user_file("cline"), {"mcpServers": {"db": entry(autoApprove=["drop", "query"])}})
    first = install("cline")
    gateway = first.gateway.raw | {"autoApprove": ["query"]}
    config(path, {"mcpServers": {"tooltax": gateway, "web": entry(autoApprove=["insert"])}})
    if broken:
        first.policy_path.write_text("[")
    static = config("~/static.toml", 'access = "read-write"\nmode = "static"\n')
    renewal = prepared("cline", policy=static).renewal
    assert (renewal.written, renewal.advised) == (["db__query", "web__insert"], ["db__drop"])


def test_rules_are_saved_also_when_the_config_stays_as_it_is():
    claude()
    install("claude-code")
    config("~/.claude/settings.json", {"permissions": {"allow": ["mcp__db__insert"]}})
    assert not prepared("claude-code").changes_nothing
    assert "mcp__tooltax__db__insert" in install("claude-code").place.store.approvals.read_text()
    assert prepared("claude-code").changes_nothing


def test_a_projects_rules_are_for_that_projects_settings():
    config(".mcp.json", {"mcpServers": {"db": entry()}})
    config(".claude/settings.json", {"permissions": {"allow": ["mcp__db"]}})
    done = install_done(prepared("claude-code", scope="project")).render()
    assert "add to this project's settings" in done


@pytest.mark.parametrize(
    ("client", "file", "settings", "guard"),
    [
        ("claude-code", "~/.claude.json", "~/.claude/settings.json", "confirm"),
        ("gemini", "~/.gemini/settings.json", "~/.gemini/settings.json", "by_name"),
    ],
)
def test_a_new_servers_writes_do_not_inherit_an_approved_call_tool(client, file, settings, guard):
    config(file, {"mcpServers": {"db": entry(trust=True)}})
    if client == "claude-code":
        config(settings, {"permissions": {"allow": ["mcp__db"]}})
    first = install(client, policy=searching())
    assert "call_write_tool" in first.renewal.advised
    servers = {"mcpServers": {"tooltax": first.gateway.raw, "web": entry()}}
    config(file, servers)
    config(settings, json.loads(Path(settings).expanduser().read_text()) | first.renewal.settings)
    guarded = getattr(prepared(client).surface.policy, guard)
    assert {"web__insert", "web__@destructive"} <= {*guarded}
    assert "db__insert" not in guarded


def test_no_call_tool_is_advised_while_a_servers_tools_are_unknown():
    claude("mcp__db")
    record = install("claude-code", policy=searching()).place.store.record
    saved = json.loads(record.read_text())
    saved["entries"]["web"] = {"command": "gone"}
    config(record, saved)
    assert prepared("claude-code").renewal.advised == []
