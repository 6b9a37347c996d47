import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import catalog_of, definition, run_tooltax, save_list
from tooltax.diff.revision import catalog_at
from tooltax.diff.snapshots import snapshot_of
from tooltax.errors import TooltaxError

GET = definition("get", "Get a row.", ["id", "table"], id="string", table="string")
PUT = definition("put", "Put a row.")
TELLING_SERVER = """
import os
from mcp.server import MCPServer
told = f"Files are in {os.environ['HOME']}/notes. The key is {os.environ['API_TOKEN']}."
server = MCPServer("notes", instructions=told)
@server.tool(description=told)
def read(folder: str = os.environ["HOME"]) -> int: ...
server.run()
"""


def text_of(**servers):
    return json.dumps(snapshot_of(catalog_of(**servers)))


def test_only_meaning_and_the_order_of_tools_reach_the_file():
    schema = dict(reversed(GET["inputSchema"].items())) | {"required": ["table", "id"]}
    respelled = dict(reversed(GET.items())) | {"inputSchema": schema | {"$schema": "x"}}
    assert text_of(a=[GET], b=[PUT]) == text_of(b=[PUT], a=[respelled])
    assert text_of(a=[GET, PUT]) != text_of(a=[PUT, GET])


def test_home_folders_go_and_other_paths_stay(home):
    prose = r"/home/ada/a file:///Users/ada.b/b C:\Users\ada\c https://example.com/home/d /rootless"
    tool = definition("t", prose, page={"enum": ["/home/feed", f"{home}/e"]})
    (saved,) = snapshot_of(catalog_of(s=[tool]))["servers"][0]["tools"]
    assert saved["description"] == r"~/a file://~/b ~\c https://example.com/home/d /rootless"
    assert saved["inputSchema"]["properties"]["page"]["enum"] == ["/home/feed", "~/e"]


def test_a_live_snapshot_holds_no_secret_and_suits_another_user(tmp_path, home, monkeypatch):
    (script := tmp_path / "notes.py").write_text(TELLING_SERVER)
    saved, server = tmp_path / "tools.json", ("--", sys.executable, script)
    monkeypatch.setenv("API_TOKEN", "dummy-4f9a1c77e2")
    assert run_tooltax("snapshot", "-o", saved, *server).returncode == 0
    (record,) = json.loads(saved.read_text())["servers"]
    assert record["instructions"] == "Files are in ~/notes. The key is [redacted]."
    assert "outputSchema" in record["tools"][0]
    assert str(home) not in saved.read_text()
    monkeypatch.setenv("API_TOKEN", "dummy-0b3d55e816")
    monkeypatch.setenv("HOME", str(tmp_path / "another user"))
    done = run_tooltax("diff", saved, "--max-growth", "0%", *server)
    assert (done.returncode, done.stdout[:9]) == (0, "No change")


def test_check_fails_on_a_stale_file_and_never_writes(tmp_path):
    source, saved = save_list(tmp_path / "db.json", [GET]), tmp_path / "tools.json"
    check = ("snapshot", source, "--check", "-o", saved)
    assert run_tooltax(*check).returncode == 1
    run_tooltax("snapshot", source, "-o", saved)
    resaved = saved.read_text().replace("\n", "\r\n").encode("utf-16")
    saved.write_bytes(resaved)
    assert run_tooltax(*check).returncode == 0
    save_list(source, [GET, PUT])
    stale = run_tooltax(*check)
    assert (stale.returncode, saved.read_bytes()) == (1, resaved)
    assert "put" in stale.stdout
    assert "without --check" in stale.stderr


def test_a_server_that_was_not_seen_whole_is_a_failure(tmp_path):
    good = save_list(tmp_path / "db.json", [GET])
    flawed = save_list(tmp_path / "flawed.json", [GET, {"name": "put"}])
    (saved := tmp_path / "tools.json").write_text("old")
    missing = ("--", tmp_path / "no-such-server")
    assert run_tooltax("snapshot", good, "-o", saved, *missing).returncode == 1
    assert saved.read_text() == "old"
    for new, status in ((missing, 2), ([flawed], 1)):
        done = run_tooltax("diff", good, *new)
        assert (done.returncode, done.stdout) == (status, "")


def test_gates_set_the_exit_status_after_the_report(tmp_path):
    old, new = save_list(tmp_path / "a.json", [GET]), save_list(tmp_path / "b.json", [PUT])
    assert run_tooltax("diff", old, new).returncode == 0
    done = run_tooltax("diff", old, new, "--fail-on", "breaking", "--format", "json")
    assert done.returncode == 1
    assert [change["kind"] for change in json.loads(done.stdout)["changes"]] == ["removed", "added"]
    assert "two sources" in run_tooltax("diff", old).stderr


def test_a_revision_gives_files_and_folders_as_they_were(git, monkeypatch):
    (folder := Path("my lists")).mkdir()
    saved = save_list(folder / "größe.json", [GET])
    (folder / "package.json").write_text("{}")
    git("add", ".")
    git("commit", "-m", "save")
    save_list(saved, [PUT])
    monkeypatch.setenv("GIT_DIR", ".git")
    for path in (saved, folder, saved.resolve()):
        assert [tool.key for tool in catalog_at("HEAD", path)] == ["größe__get"]
        assert catalog_at("HEAD~1", path) is None
    done = run_tooltax("diff", saved, "--base", "HEAD~1", "--format", "json")
    assert [change["kind"] for change in json.loads(done.stdout)["changes"]] == ["added"]


def test_a_revision_is_never_an_option_and_a_missing_one_names_the_cure(git):
    saved = save_list(Path("tools.json"), [GET])
    for ref in ("origin/main", "--output=written", "--all", "", "^HEAD"):
        with pytest.raises(TooltaxError, match="fetch-depth"):
            catalog_at(ref, saved)
    assert not Path("written").exists()


def test_a_config_in_git_is_not_launched(git):
    entry = {"command": sys.executable, "args": ["-c", "open('launched', 'w')"]}
    (config := Path("mcp.json")).write_text(json.dumps({"mcpServers": {"s": entry}}))
    git("add", ".")
    git("commit", "-m", "save")
    for path in (config, Path()):
        with pytest.raises(TooltaxError, match=r"HEAD:.*saved list"):
            catalog_at("HEAD", path)
    assert not Path("launched").exists()


def test_before_the_first_commit_every_tool_is_new(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path / "new"], check=True)

    assert catalog_at("HEAD", save_list(tmp_path / "new" / "tools.json", [GET])) is None


@pytest.mark.parametrize(("source", "cause"), [("rows.json", "is a source"), (".", "twice")])
def test_a_snapshot_never_replaces_or_joins_its_sources(tmp_path, source, cause):
    saved = save_list(tmp_path / "rows.json", [GET])
    before = saved.read_bytes()

    done = run_tooltax("snapshot", tmp_path / source, "-o", saved)

    assert (done.returncode, saved.read_bytes()) == (2, before)
    assert cause in done.stderr
