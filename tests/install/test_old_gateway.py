"""An install as version 0.1 left it: converted, or undone."""

import json
import re
import subprocess
import sys

import pytest

from tests.install.support import (
    call_through,
    config,
    entry,
    install,
    prepared,
    read,
    server_of,
    toml_entry,
    uninstall,
    user_file,
)
from tests.support import run_tooltax
from tooltax.errors import TooltaxError

JSONC = '{\n  // mine\n  "mcpServers": {\n    %s // last\n  }\n}\n'
TOML = "# mine\n%s\n# about the screen\n[tui]\nmouse = true\n"
READ_WRITE = 'access = "read-write"\n'


class OldInstall:
    """Moves `db` behind a gateway, with the files that version 0.1 kept beside its record."""

    def __init__(self, home, client, policy=READ_WRITE, **keys):
        self.folder = home / "tooltax/data/installs" / f"{client}-user-0123abcd"
        self.record = self.folder / "install-record.json"
        self.path, root = user_file(client)
        args = ["-m", "tooltax", "serve", str(self.record)]
        args += ["--policy", str(config(self.folder / "tooltax.toml", policy))]
        if client == "codex":
            self.before = TOML % toml_entry("db").replace("args", "# why\nargs")
            after = TOML % toml_entry("tooltax", command=sys.executable, args=args)
        else:
            self.before = JSONC % f'"db": /* why */ {json.dumps(entry(**keys))}'
            after = JSONC % f'"tooltax": {json.dumps({"command": sys.executable, "args": args})}'
        header = {"client": client, "scope": "user", "file": str(self.path), "root": root}
        entries = {"db": entry(**keys)}
        config(self.record, {"format": 1, "entries": entries, "tooltax_install": header})
        config(self.folder / "config.before", self.before)
        config(self.folder / "config.after", after)
        config(self.path, after)

    def edit(self, path, old, new):
        path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_uninstall_restores_the_config_and_removes_the_record(home, client):
    old = OldInstall(home, client)
    uninstall(client)
    assert old.path.read_text() == old.before
    assert [path.name for path in old.folder.iterdir()] == ["tooltax.toml"]


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_later_edits_and_the_entries_comments_both_remain(home, client):
    old = OldInstall(home, client)
    old.edit(old.path, "mine", "edited")
    old.edit(old.path, '"serve"', '"serve" ')
    uninstall(client)
    assert server_of(client).entry.raw == entry()
    assert all(word in old.path.read_text() for word in ("edited", "why"))
    assert "install-record" not in old.path.read_text()


@pytest.mark.parametrize("client", ["gemini", "codex"])
def test_an_entry_returns_as_the_record_has_it_now(home, client):
    old = OldInstall(home, client)
    old.edit(old.record, '"args"', '"cwd": ".", "args"')
    uninstall(client)
    assert server_of(client).entry.raw == entry(cwd=".")


def test_the_entries_return_after_the_gateways_entry_was_deleted(home):
    old = OldInstall(home, "gemini")
    config(old.path, {"theme": "dark"})
    uninstall("gemini")
    assert read(old.path) == {"theme": "dark", "mcpServers": {"db": entry()}}


def test_a_newer_namesake_wins_and_the_record_is_kept(home):
    old = OldInstall(home, "gemini")
    old.edit(old.path, '"tooltax": {', '"db": {"command": "new"}, "tooltax": {')
    uninstall("gemini")
    assert read(old.path)["mcpServers"] == {"db": {"command": "new"}}
    assert read(old.folder / "superseded.json")["entries"] == {"db": entry()}


def test_install_converts_it_with_its_access_and_the_users_guards(home):
    old = OldInstall(home, "gemini", 'deny = ["db__query"]\nread_only = ["db__vacuum"]\n')
    install("gemini")
    assert not old.record.exists()
    (old.folder / "tooltax.toml").unlink()
    tools, refused = call_through("gemini", ("insert", {}))
    assert (list(tools), refused["isError"]) == (["vacuum", "describe_tool"], True)
    uninstall("gemini")
    assert old.path.read_text() == old.before


def test_a_conversion_that_was_killed_is_finished_by_the_next_install(home):
    old = OldInstall(home, "gemini", 'deny = ["db__query"]\n')
    prepared("gemini").files.write()
    converted = old.path.read_text()
    install("gemini")
    assert old.path.read_text() == converted
    assert [path.name for path in old.folder.iterdir()] == ["tooltax.toml"]


def test_the_clients_own_rules_are_not_kept_twice(home):
    copied = 'deny = ["db__vacuum"]\nconfirm = ["db__@destructive", "db__query", "db__insert"]\n'
    OldInstall(home, "claude-code", f'{READ_WRITE}{copied}by_name = ["db__drop"]\n')
    rules = {"deny": ["mcp__db__vacuum"], "ask": ["mcp__db__query"]}
    config("~/.claude/settings.json", {"permissions": rules})
    install("claude-code")
    assert server_of("claude-code").wrapper.values("--set") == ['confirm=["db__insert"]']


def test_a_server_that_is_off_or_down_keeps_its_guards(home):
    old = OldInstall(home, "cursor", "", disabled=True, command="no-such-program")
    install("cursor")
    assert "read-only" in read(old.path)["mcpServers"]["db"]["args"]


def test_where_nothing_is_gained_the_entries_just_return(home):
    old = OldInstall(home, "codex")
    install("codex")
    assert old.path.read_text() == old.before


@pytest.mark.parametrize(
    ("policy", "settings", "message"),
    [
        ('[tools.db__query]\nname = "ask"\n', "", "renames tools"),
        ("", '"tools": {"sandbox": true},', "would lose its guards"),
    ],
)
def test_what_cannot_be_converted_whole_stays_installed(home, policy, settings, message):
    old = OldInstall(home, "gemini", policy)
    old.edit(old.path, "// mine", settings)
    with pytest.raises(TooltaxError, match=message):
        prepared("gemini")


def test_it_is_still_served_and_plan_counts_it_as_before(home):
    OldInstall(home, "gemini", 'deny = ["drop"]  # Private.\n')
    assert list(call_through("gemini", name="tooltax")[0]) == ["find_tools", "call_read_tool"]
    done = run_tooltax("plan", "--client", "gemini", "--format", "json")
    assert json.loads(done.stdout)["before"]["tools"] == 2


@pytest.mark.parametrize("client", ["cursor", "gemini"])
@pytest.mark.parametrize("tiers", ['mode = "static"', 'mode = "progressive"\nlisted = ["*"]'])
def test_a_plan_that_keeps_the_installed_policy_changes_no_figure(home, client, tiers):
    policy = OldInstall(home, client, f"{READ_WRITE}{tiers}\n").folder / "tooltax.toml"
    done = run_tooltax("plan", "--client", client, "-o", policy, "--dry-run", "--format", "json")
    report = json.loads(done.stdout)
    assert report["before"] == report["policies"][0]["after"]


def test_converting_says_first_that_more_will_load_than_behind_the_gateway(home):
    OldInstall(home, "gemini", includeTools=["query", "drop"])  # They then stay whole.
    line = run_tooltax("install", "gemini", "--dry-run").stdout.split("\n", 1)[1]
    new, old = re.match(
        r"Without the .* ([\d,]+) tokens .* up from ([\d,]+)", " ".join(line.split())
    ).groups()
    assert int(new.replace(",", "")) > 5 * int(old.replace(",", ""))
    assert f"Tools take {old} tokens" in run_tooltax("status").stdout


def test_a_damaged_record_changes_nothing(home):
    old = OldInstall(home, "gemini")
    old.record.write_text("{")
    with pytest.raises(TooltaxError, match=r"config\.before"):
        uninstall("gemini")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_a_new_secret_returns_only_to_a_private_file_that_git_does_not_track(home):
    old = OldInstall(home, "gemini")
    old.path.chmod(0o644)
    old.edit(old.record, '"args"', '"env": {"API_TOKEN": "dummy-0123456789abcdef"}, "args"')
    subprocess.run(["git", "init", "-q", home], check=True)
    subprocess.run(["git", "add", old.path], cwd=home, check=True)
    with pytest.raises(TooltaxError, match="would put a secret"):
        uninstall("gemini", "user")
    subprocess.run(["git", "rm", "-q", "--cached", old.path], cwd=home, check=True)
    uninstall("gemini")
    assert old.path.stat().st_mode & 0o777 == 0o600
