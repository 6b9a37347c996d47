"""The command line's side of sources."""

import json
import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from tests.clients.support import servers, write
from tests.support import TOOLTAX, definition, run_tooltax
from tooltax.cli.sources import TakesSources, Terminal
from tooltax.sources import SourceRequest


def invoke(command, *arguments, after_dashes=()):
    return CliRunner().invoke(command, arguments, obj=after_dashes)


def test_the_parameter_becomes_the_argument_and_options():
    seen = []

    @click.command(cls=TakesSources)
    @click.argument("query")
    @click.option("--limit", default=5)
    def command(query, sources, limit):
        seen.extend([query, sources, limit])

    words = ["q", "a", "--client", "zed", "b", "--header", "A: 1", "--timeout", "2", "--limit", "3"]
    assert invoke(command, *words, after_dashes=("run",)).exit_code == 0
    assert seen == ["q", SourceRequest(("a", "b"), ("zed",), ("A: 1",), ("run",), 2), 3]


@pytest.mark.parametrize("timeout", ["0", "-1", "nan", "inf"])
def test_a_senseless_timeout_is_refused(timeout):
    @click.command(cls=TakesSources)
    def command(sources):
        raise AssertionError

    assert invoke(command, "--timeout", timeout).exit_code == 2


def test_an_output_never_replaces_a_source(tmp_path):
    @click.command(cls=TakesSources)
    @click.option("--output")
    def command(sources, output):
        pass

    path = write(tmp_path / "t.json", [])
    result = invoke(command, str(path), "--output", f"{tmp_path}/./t.json")
    assert "is a source, and would be lost" in str(result.exception)
    assert invoke(command, str(path), "--output", f"{tmp_path}/u.json").exit_code == 0


def test_one_source_alone_keeps_the_options_that_concern_it():
    options = SourceRequest(("a.json", "http://localhost"), ("zed",), ("A: 1",), ("run",), 2)
    assert options.only("a.json") == SourceRequest(("a.json",), timeout=2)
    assert options.only("http://localhost").headers == ("A: 1",)


def test_suggested_arguments_hold_no_secret():
    urls = ("https://mcp.example.com/mcp", "https://example.com/hunter/mcp", "http://a.io?hunter")
    options = SourceRequest(("my list.json", *urls), ("zed",), ("A: hunter",), ("run", "hunter"))
    assert options.as_arguments == (
        "'my list.json' https://mcp.example.com/mcp URL URL --client zed --header HEADER -- COMMAND"
    )


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("npx -y @playwright/mcp@1.2", True),
        ("uv run python server.py", True),
        ("./server.py .", True),
        ("docker run -i --rm -e KEY=hunter image", False),
        ("env KEY=hunter server", False),
        ("npx -y server hunter", False),
        ("python server.py --password hunter", False),
        ("uvx git+https://hunter@example.com/server", False),
    ],
)
def test_a_command_is_suggested_as_typed_only_if_it_can_hold_no_secret(
    command, shown, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "server.py").touch()
    suggested = SourceRequest(command=tuple(command.split())).as_arguments
    assert suggested == f"-- {command if shown else 'COMMAND'}"


def test_problems_go_to_standard_error(tmp_path, capsys):
    path = write(tmp_path / "db.json", [definition("get"), 7])
    options = SourceRequest((str(path),), interaction=Terminal())
    options.read(quiet=True)
    assert capsys.readouterr() == ("", "")
    options.read()
    fault = "db: tool 2 was left out: it is not an object"
    assert capsys.readouterr() == ("", f"{fault}. Fix it, or save the list again\n")


def test_standard_input_takes_a_list_and_never_a_config(project, server):
    result = run_tooltax("snapshot", "-", stdin=json.dumps([definition("get")]))
    assert json.loads(result.stdout)["servers"][0]["name"] == "stdin"
    result = run_tooltax("snapshot", "-", stdin=json.dumps(servers(db=server.entry)))
    assert (result.returncode, server.starts) == (2, 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "starts"), [(b"y\n", 1), (b"\n", 0)])
def test_a_terminal_is_asked_about_a_project_file(project, server, answer, starts):
    write(project / ".mcp.json", servers(db=server.entry))
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        [*TOOLTAX, "snapshot", "--client", "claude-code"],
        stdin=terminal,
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(terminal)
        os.write(keyboard, answer)
        screen = b"".join(iter(lambda: _read_until_closed(keyboard), b"")).decode()
    os.close(keyboard)
    assert "scripted_server.py" in screen
    assert (server.starts, process.returncode) == (starts, 0 if starts else 2)
    assert ("Listing tools" in screen) == bool(starts)


def _read_until_closed(descriptor):
    try:
        return os.read(descriptor, 4096)
    except OSError:
        return b""
