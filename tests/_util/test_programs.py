import sys

import pytest

from tooltax._util.shell import find_program, windows_start


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A folder for PATH as Node leaves it, and a project that has programs of the same name."""
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delenv("PATHEXT", raising=False)
    for name in ("node/npx", "node/npx.cmd", "project/npx.cmd", "project/git.exe"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "node"


def test_on_windows_the_current_folder_is_not_searched(tools):
    assert find_program("npx", f';"{tools}"') == str(tools / "npx.cmd")
    assert find_program("git", str(tools)) is None
    with pytest.raises(FileNotFoundError):
        windows_start("git", [], {"Path": str(tools)}, None)


def test_on_windows_a_server_is_found_by_its_own_path_and_folder(tools):
    for name, env, folder in [
        ("npx", {"Path": str(tools)}, None),
        (str(tools / "npx"), {}, None),
        ("node/npx", {}, str(tools.parent)),
        ("npx.cmd", {"PATH": ""}, str(tools)),
    ]:
        assert windows_start(name, ["-y"], env, folder)[:2] == (str(tools / "npx.cmd"), ["-y"])


def test_a_batch_file_gets_its_arguments_whole(tools):
    start = windows_start("npx", ["http://x/?a=1&b=2", '{"a":1}'], {"PATH": str(tools)}, None)
    line = start.env[start.args[-1].strip("%")]
    assert line == f'"{tools / "npx.cmd"}" "http://x/?a=1&b=2" "{{""a"":1}}"'
    with pytest.raises(ValueError, match="line break"):
        windows_start("npx", ["a\nb"], {"PATH": str(tools)}, None)
