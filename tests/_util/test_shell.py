import shutil
import subprocess
import sys

import pytest
from hypothesis import given, strategies as st

from tooltax._util.shell import find_program, folded, quoted, windows_start

WORDS = st.one_of(st.sampled_from(["-o", "--", "--policy"]), st.text("ab '\"\\$-é", max_size=30))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@given(st.lists(WORDS, min_size=1, max_size=12))
def test_a_folded_command_runs_with_the_same_words(words):
    lines = folded(quoted("printf", "%s|", *words), 40)
    done = subprocess.run([shutil.which("sh"), "-c", "\n".join(lines)], capture_output=True)
    assert done.stdout.decode() == "".join(f"{word}|" for word in words)
    if all(len(quoted(word)) <= 36 for word in words):
        assert max(map(len, lines)) <= 40


def test_an_option_stays_with_its_value(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert folded("tooltax serve --policy tooltax.toml a.json", 32) == [
        "tooltax serve \\",
        "  --policy tooltax.toml a.json",
    ]


@pytest.mark.parametrize(
    ("word", "written"),
    [
        (r"C:\lists\a.json", r"C:\lists\a.json"),
        ("C:\\my lists\\", r'"C:\my lists\\"'),
        ("it's", '"it\'s"'),
        ('a" & calc & "b', '"a"" & calc & ""b"'),
        ("$(calc)", '"`$(calc)"'),
        ("@playwright/mcp", '"@playwright/mcp"'),
        ("", '""'),
    ],
)
def test_on_windows_words_are_quoted_for_powershell_and_cmd(word, written, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delenv("MSYSTEM", raising=False)
    assert quoted(word) == written
    assert len(folded(quoted(*[word] * 30), 40)) == 1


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
