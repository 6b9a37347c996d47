"""Claude Code's hook: where it is added, how it goes again, and what it answers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.install.support import ROWS, config, configure, install, prepared, read, uninstall
from tests.support import run_tooltax
from tooltax.results import compact
from tooltax.sessions import read_savings

REMOTE = {"mcpServers": {"my.tracker": {"type": "http", "url": "https://a.example/mcp"}}}
THEIRS = {"matcher": "Edit", "hooks": [{"type": "command", "command": "format"}]}


@pytest.fixture
def settings(home):
    config("~/.claude.json", REMOTE)
    return home / ".claude/settings.json"


def event(response, tool="list"):
    name = f"mcp__my_tracker__{tool}"
    call = {"session_id": "s", "tool_name": name, "tool_input": {}, "tool_response": response}
    return json.dumps(call)


@pytest.mark.parametrize(
    "before",
    [
        None,
        "{}",
        '{\n  // mine\n  "model": "opus"\n}\n',
        '{"hooks": {}}',
        '{"hooks": {"PostToolUse": []}}',
        json.dumps({"hooks": {"Stop": [], "PostToolUse": [THEIRS]}}, indent=2),
    ],
)
def test_a_remote_server_gets_a_hook_that_goes_without_a_trace(settings, before):
    if before is not None:
        config(settings, before)
    install("claude-code")
    assert read(Path("~/.claude.json").expanduser()) == REMOTE
    assert read(settings)["hooks"]["PostToolUse"][0]["matcher"] == "^(mcp__my_tracker__)"
    assert not prepared("claude-code").files.changed
    uninstall("claude-code")
    assert (settings.read_text() if settings.exists() else None) == before


def test_what_the_user_adds_beside_the_hook_remains(settings):
    install("claude-code")
    data = read(settings)
    data["hooks"]["PostToolUse"].insert(0, THEIRS)
    config(settings, data | {"model": "opus"})
    uninstall("claude-code")
    assert read(settings) == {"hooks": {"PostToolUse": [THEIRS]}, "model": "opus"}


def test_a_pinned_command_stays_and_gets_the_hook(settings):
    path = configure("claude-code")
    before = path.read_bytes()
    config(settings, {"allowedMcpServers": [{"serverCommand": ["python"]}]})
    assert install("claude-code").choices["db"].way == "hook"
    assert path.read_bytes() == before


@pytest.mark.parametrize("matcher", ["", "mcp__my_tracker__list", "mcp__.*__list"])
def test_there_is_no_hook_beside_one_that_reads_the_same_results(settings, matcher):
    config(settings, {"hooks": {"PostToolUse": [THEIRS | {"matcher": matcher}]}})
    assert not prepared("claude-code").files.changed


@pytest.mark.parametrize("as_blocks", [True, False])
def test_the_installed_command_compacts_a_result_and_logs_it(settings, as_blocks):
    def response(text):
        return [{"type": "text", "text": text}] if as_blocks else text

    install("claude-code")
    command = read(settings)["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    done = subprocess.run(
        command, shell=True, input=event(response(ROWS)), env={}, capture_output=True, text=True
    )
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert output["updatedMCPToolOutput"] == response(compact(ROWS))
    (saving,) = read_savings()
    assert saving.results_after < saving.results_before / 2


@pytest.mark.parametrize("stdin", ["", "[]", event("Done."), event(ROWS, "read_result"), event(7)])
def test_the_hook_is_silent_where_it_has_nothing_to_offer(stdin):
    done = run_tooltax("hook", stdin=stdin)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_a_link_to_an_empty_file_remains(settings, home):
    settings.parent.mkdir()
    settings.symlink_to(config(home / "dotfiles/claude.json", ""))
    install("claude-code")
    assert not prepared("claude-code").files.changed
    uninstall("claude-code")
    assert (settings.is_symlink(), read(settings)) == (True, {})
