import errno
import io
import sys

import pytest
import rich.console

from tests.support import run_tooltax
from tooltax.cli.output import emit
from tooltax.report.document import Document
from tooltax.report.terminal import fitted, to_text


class Terminal(io.TextIOWrapper):
    def __init__(self, encoding):
        super().__init__(io.BytesIO(), encoding)

    def isatty(self):
        return True


class ClosedWindowsPipe(io.RawIOBase):
    def writable(self):
        return True

    def write(self, data):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_a_terminal_gets_a_stand_in_for_a_character_that_it_lacks(monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := Terminal("cp1252"))
    emit("café █")
    assert terminal.buffer.getvalue().rstrip() == b"caf\xe9 ?"


def test_a_closed_pipe_on_windows_is_a_broken_pipe(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(BrokenPipeError):
        patch.setattr(sys, "stdout", io.TextIOWrapper(ClosedWindowsPipe(), "utf-8"))
        patch.setattr(sys, "platform", "win32")
        emit("text")


@pytest.mark.parametrize(("legacy", "shown"), [(True, "a\n"), (False, "\x1b[1ma\x1b[0m\n")])
def test_a_windows_console_gets_colour_only_if_it_reads_the_codes(monkeypatch, legacy, shown):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("TERM", raising=False)
    monkeypatch.setattr(rich.console, "detect_legacy_windows", lambda: legacy)
    monkeypatch.setattr(sys, "platform", "win32")
    assert to_text(Document("a", []), Terminal("utf-8")) == shown


def test_a_notice_is_wrapped_around_what_is_copied(monkeypatch):
    monkeypatch.delenv("COLUMNS")
    monkeypatch.setattr(sys, "platform", "linux")
    filler, url = "word " * 14, "https://example.com/" + "x" * 44
    message = (
        f"{filler}in line 3, {filler[:50]}`tooltax audit --findings`.\n"
        f"Run `tooltax login {url} -h`."
    )
    assert fitted(message, io.StringIO()).split("\n") == [
        f"{filler}in line 3,",
        f"  {filler[:50]}`tooltax audit --findings`.",
        "Run",
        f"  `tooltax login {url} -h`.",
    ]
    monkeypatch.setenv("COLUMNS", "1000")
    assert fitted(message, io.StringIO()) == message


@pytest.mark.parametrize(
    "path", ["~/Library/Application Support/Claude/config.json", r"C:\Program Files\nodejs\npx.cmd"]
)
def test_a_path_is_not_wrapped_at_a_folders_space(monkeypatch, path):
    monkeypatch.setenv("COLUMNS", "25")
    assert fitted(f"See {path} now.", io.StringIO()).split("\n") == ["See", f"  {path}", "  now."]


@pytest.mark.parametrize(
    "arguments",
    [
        "audit --findings example:orders example:shards example:home",
        "audit --for nobody",
        "audit --format nothing",
        "sweep --dry-run",
        "compare --dry-run example:orders",
    ],
)
def test_output_holds_at_80_columns_and_a_dry_run_needs_no_key(arguments, monkeypatch, tmp_path):
    monkeypatch.delenv("COLUMNS")
    for package in ("anthropic", "openai"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    done = run_tooltax(*arguments.split(), cwd=tmp_path)
    assert done.returncode == (2 if " no" in arguments else 0), done.stderr
    assert max(map(len, (done.stdout + done.stderr).splitlines())) <= 80
