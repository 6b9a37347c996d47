import shutil
import subprocess
import sys

import pytest
from hypothesis import given, strategies as st

from tooltax._util.shell import folded, quoted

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
