"""Which files an install may write, and what it keeps of them."""

import os
import subprocess
import sys

import pytest

from tests.install.support import config, configure, entry, install, prepared, read, uninstall
from tooltax.errors import TooltaxError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")


def test_a_config_that_changes_after_the_question_is_left_alone():
    path = configure("cursor")
    installation = prepared("cursor")
    path.write_text("{}")
    with pytest.raises(TooltaxError, match="has changed"):
        installation.commit()
    assert path.read_text() == "{}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_the_encoding_and_line_ends_are_kept(encoding):
    path = configure("cursor", note="é")
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    before = (mark + path.read_text().replace("\n", "\r\n")).encode(encoding)
    path.write_bytes(before)
    install("cursor")
    assert "\n" not in path.read_bytes().decode(encoding).replace("\r\n", "")
    uninstall("cursor")
    assert path.read_bytes() == before


@posix
def test_a_link_stays_a_link_and_the_mode_is_kept(home):
    path = configure("cursor")
    target = path.rename(home / "dotfile.json")
    target.chmod(0o640)
    path.symlink_to(target)
    install("cursor")
    assert (path.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert "wrap" in target.read_text()


@posix
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: os.link(path, path.with_name("copy")), "hard link"),
        (lambda path: path.write_text("{"), "not valid JSON"),
    ],
)
def test_a_config_that_cannot_be_replaced_is_refused(spoil, message):
    spoil(configure("cursor"))
    with pytest.raises(TooltaxError, match=message):
        prepared("cursor")


def test_a_file_that_git_tracks_changes_only_if_its_scope_is_named(home):
    path = configure("cursor")
    subprocess.run(["git", "init", "-q", home], check=True)
    subprocess.run(["git", "add", path], cwd=home, check=True)
    with pytest.raises(TooltaxError, match="--scope user"):
        prepared("cursor")
    assert install("cursor", scope="user").files.changed


def test_each_scope_is_installed_and_undone_apart(project):
    local = {str(project): {"mcpServers": {"mine": entry()}}}
    state = configure("claude-code", {"projects": local})
    shared = config(".mcp.json", {"mcpServers": {"db": entry()}})
    before = state.read_bytes(), shared.read_bytes()
    assert list(install("claude-code").choices) == ["db"]
    assert (read(state)["projects"], shared.read_bytes()) == (local, before[1])
    install("claude-code", scope="local")
    install("claude-code", scope="project")
    assert uninstall("claude-code").other_scopes == ["local", "project"]
    uninstall("claude-code")
    uninstall("claude-code")
    assert (state.read_bytes(), shared.read_bytes()) == before


def test_a_scope_without_servers_names_the_one_that_has_some():
    config(".cursor/mcp.json", {"mcpServers": {"db": entry()}})
    with pytest.raises(TooltaxError, match="--scope project"):
        prepared("cursor")


def test_a_temporary_environment_is_refused(home, monkeypatch):
    configure("cursor")
    monkeypatch.setattr(sys, "prefix", str(home / ".cache/uv/archive-v0/abc"))
    with pytest.raises(TooltaxError, match="temporary environment"):
        prepared("cursor")
