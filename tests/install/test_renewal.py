"""Approvals follow a tool to its new name, and never reach another tool."""

import json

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
    assert "db__insert, web__query: These names are new" in install_preview(installation).render()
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
