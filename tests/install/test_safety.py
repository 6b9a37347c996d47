"""Kills, races, awkward files and secrets."""

import json
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from tests.clients.support import members
from tests.install.support import config, entry, install, prepared, uninstall, user_file
from tooltax.clients import Machine
from tooltax.errors import TooltaxError
from tooltax.install import prepare_uninstall
from tooltax.search import LearnedQueries

pytestmark = pytest.mark.usefixtures("unrehearsed")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and processes")

SECRET = "ghp_0123456789abcdefghij"


@pytest.fixture
def path():
    return config("~/.cursor/mcp.json", {"mcpServers": {"db": entry(), "web": entry()}})


def dies_at(step, change):
    """Commits in a process that ends, with no clean-up, just before a file appears or goes."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    steps = count()

    def die(event, arguments):
        if event in ("os.rename", "os.remove") and next(steps) == step:
            os._exit(9)

    try:
        sys.addaudithook(die)
        change.commit()
        os._exit(0)
    finally:
        os._exit(1)


def after_each_kill(change, home):
    """Yields after a kill at each step in turn, always from the files as they are now."""
    folders = [home / ".cursor", home / "tooltax" / "data"]
    saved = {each: each.read_bytes() for at in folders for each in at.rglob("*") if each.is_file()}
    for step in count():
        killed = dies_at(step, change)
        yield
        if not killed:
            assert step > 2
            return
        for folder in folders:
            shutil.rmtree(folder)
        for file, content in saved.items():
            config(file, "").write_bytes(content)


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
class TestAKillAtAnyStep:
    def test_of_an_install(self, path, home):
        before, installation = path.read_bytes(), prepared("cursor")
        for _ in after_each_kill(installation, home):
            assert path.read_bytes() in (before, installation.content)
            assert list(members("cursor", Machine.current())) == ["db", "web"]
            uninstall("cursor")
            assert path.read_bytes() == before
            assert not [*home.rglob("config.before"), *home.rglob("*.tmp")]

    def test_of_an_uninstall(self, path, home):
        before, installed = path.read_bytes(), install("cursor").content
        for _ in after_each_kill(prepare_uninstall("cursor"), home):
            assert path.read_bytes() in (before, installed)
            assert list(members("cursor", Machine.current())) == ["db", "web"]
            uninstall("cursor")
            assert path.read_bytes() == before
            assert not [*home.rglob("config.before"), *home.rglob("*.tmp")]

    def test_of_an_install_that_takes_one_server_in_and_gives_one_back(self, path, home):
        first = install("cursor")
        record = json.loads(first.place.store.record.read_text())
        record["entries"]["web"] = entry(auth={"CLIENT_ID": "x"})
        config(first.place.store.record, record)
        old = config(
            path, {"mcpServers": {"tooltax": first.gateway.raw, "new": entry()}}
        ).read_bytes()
        second = prepared("cursor", access="read-only")
        assert second.cut.moved == ("db", "new")
        for _ in after_each_kill(second, home):
            assert path.read_bytes() in (old, second.content)
            assert first.policy_path.read_text() == first.cut.policy_text
            assert members("cursor", Machine.current()).keys() == {"db", "web", "new"}
            uninstall("cursor")
            assert json.loads(path.read_text())["mcpServers"] == record["entries"] | {
                "new": entry()
            }


def test_a_config_changed_after_the_question_is_left_alone(path):
    installation = prepared("cursor")
    path.write_text(changed := path.read_text() + "// and this\n")
    with pytest.raises(TooltaxError, match="has changed since"):
        installation.commit()
    assert path.read_text() == changed and not installation.place.store.folder.exists()


def test_a_config_changed_between_the_writes_is_left_alone(path, monkeypatch):
    installation = prepared("cursor")
    keep = type(installation.place.store).keep

    def keep_and_change(*arguments):
        keep(*arguments)
        path.write_text(changed)

    changed = path.read_text() + "// and this\n"
    with monkeypatch.context() as patch, pytest.raises(TooltaxError, match="has changed since"):
        patch.setattr(type(installation.place.store), "keep", keep_and_change)
        installation.commit()
    assert path.read_text() == changed
    assert install("cursor").cut.moved == ("db", "web")


@pytest.mark.parametrize("which", ["config", "record"])
def test_an_uninstall_leaves_a_file_that_changed_after_the_question(path, which):
    record = install("cursor").place.store.record
    removal, file = prepare_uninstall("cursor"), path if which == "config" else record
    file.write_text(file.read_text() + "\n")
    with pytest.raises(TooltaxError, match="has changed since"):
        removal.commit()
    assert record.exists() and "tooltax" in json.loads(path.read_text())["mcpServers"]


@posix
def test_a_link_stays_a_link_and_the_mode_is_kept(path, home):
    target = path.rename(home / "dotfile.json")
    target.chmod(0o640)
    path.symlink_to(target)
    before = target.read_bytes()
    install("cursor")
    assert path.is_symlink() and b"tooltax" in target.read_bytes()
    uninstall("cursor")
    assert (path.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (
        1,
        before,
        0o640,
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: os.link(path, path.with_name("twin")), "hard link"),
        (lambda path: path.write_text(path.read_text()[:-9]), "not valid JSON"),
        (lambda path: path.write_text('{"mcpServers": [1]}'), "must map names"),
    ],
)
def test_a_config_that_cannot_be_replaced_is_refused(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(TooltaxError, match=message):
        prepared("cursor")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is missing.*config.before"),
        ("{", "not valid JSON.*config.before"),
        ('{"format": 2, "tooltax_install": {}}', "Upgrade tooltax"),
        ('{"entries": {}, "tooltax_install": {"client": 1}}', "tooltax_install.client"),
    ],
)
def test_a_damaged_record_changes_nothing(path, content, message):
    installation = install("cursor")
    record = installation.place.store.record
    record.write_text(content) if content else record.unlink()
    for command in (uninstall, prepared):
        with pytest.raises(TooltaxError, match=message):
            command("cursor")
    assert path.read_bytes() == installation.content
    assert members("cursor", Machine.current())["tooltax"].status == "failed"


def test_entries_are_not_lost_with_the_gateways_entry(path):
    install("cursor")
    config(path, {"mcpServers": {"new": entry()}})
    with pytest.raises(TooltaxError, match="holds db, web"):
        prepared("cursor")
    uninstall("cursor")
    assert list(json.loads(path.read_text())["mcpServers"]) == ["new", "db", "web"]


def git(*arguments):
    if not shutil.which("git"):
        pytest.skip("needs git")
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def add_secret(installation):
    record = json.loads(installation.place.store.record.read_text())
    record["entries"]["db"]["env"] = {"TOKEN": SECRET}
    config(installation.place.store.record, record)


def test_a_tracked_file_changes_only_when_named_and_gets_no_new_secret(path, home):
    git("init", str(home))
    git("-C", str(home), "add", str(path))
    with pytest.raises(TooltaxError, match=r"tracked by git.*--scope user"):
        prepared("cursor")
    installation = install("cursor", scope="user")
    assert "record" not in git("-C", str(home), "status", "--short", "--untracked-files=all")
    with pytest.raises(TooltaxError, match=r"tracked by git.*--scope user"):
        uninstall("cursor")
    add_secret(installation)
    for _ in range(2):
        with pytest.raises(TooltaxError, match="db would put a secret"):
            uninstall("cursor", "user")
        install("cursor", scope="user")
    assert SECRET not in path.read_text()


def test_a_secret_does_not_return_to_a_file_that_has_been_committed_since():
    git("init")
    servers = {"db": entry(env={"TOKEN": SECRET}), "web": entry(env={"TOKEN": "${MY_TOKEN}"})}
    path = config(".mcp.json", {"mcpServers": servers})
    install("claude-code", scope="project")
    git("add", str(path))
    with pytest.raises(TooltaxError, match=", and db would put a secret"):
        uninstall("claude-code", "project")


@posix
def test_a_new_secret_returns_only_to_a_private_file(path):
    path.chmod(0o644)
    add_secret(install("cursor"))
    uninstall("cursor")
    assert SECRET in path.read_text() and path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("prefix", ["uv/archive-v0/Xy1", "tagged/env"])
def test_a_temporary_environment_is_refused(path, home, prefix, monkeypatch):
    config(home / "tagged" / "CACHEDIR.TAG", "")
    monkeypatch.setattr(sys, "prefix", str(Path(home, prefix)))
    with pytest.raises(TooltaxError, match="temporary environment"):
        prepared("cursor")


def test_stored_searches_do_not_outlive_an_uninstall():
    config(user_file("cursor"), {"mcpServers": {"a": entry()}})
    install("cursor")
    lessons = LearnedQueries(["a"])
    lessons.add("my private words", "a__look")
    uninstall("cursor")
    assert not lessons.path.exists()
