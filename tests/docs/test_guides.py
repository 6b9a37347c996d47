"""The guides' own commands and code, on the bundled examples and a local endpoint."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers.provider import Call, Provider
from tests.support import run_tooltax
from tooltax.__main__ import main
from tooltax.profile import profile

DOCS = Path(__file__).parents[2] / "docs"


def blocks(guide, language):
    text = (DOCS / f"guide-{guide}.md").read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture
def endpoint(monkeypatch):
    def model(request):
        if request.results:
            return request.results[-1]
        return Call("get_order", {"order_id": "A-1002"}) if request.sees("get_order") else "No."

    with Provider(model) as provider:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        yield provider
    assert provider.requests
    assert not provider.refusals


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs lines that must succeed and hold at 80 columns, and returns what they printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")

    def run_line(line):
        words = [sys.executable if word == "python" else word for word in shlex.split(line)]
        words += {"install": ["-y"], "uninstall": ["-y"], "compare": ["--repeats=1"]}.get(
            words[1], []
        )
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == 0, f"{line}\n{printed.err}"
        # A path or a command is left whole, to be copied.
        prose = [row for row in printed.out.splitlines() if not re.search(r"[/\\]|tooltax ", row)]
        assert max(map(len, prose), default=0) <= 80
        return printed.out

    return lambda lines: "".join(map(run_line, lines.splitlines()))


def test_a_user_installs_and_gets_the_config_back(run, home):
    config = home / ".gemini" / "settings.json"
    config.parent.mkdir()
    entry = {"command": sys.executable, "args": ["-m", "tooltax.examples", "shards"]}
    config.write_text(before := json.dumps({"mcpServers": {"shards": entry}}))
    profiled, audited, installed, checked, _ = map(run, blocks("users", "sh"))
    assert "tooltax audit" in profiled  # There is no history yet.
    assert "25 tools" in audited
    assert "Installed." in installed
    assert "Tools take" in checked
    assert "loads its tools through tooltax" in checked
    assert config.read_text() == before


def test_an_author_passes_the_gates_and_sweeps(run, endpoint):
    Path("server.py").write_text("from tooltax.examples import run\nrun('home')\n")
    Path("requests.jsonl").write_text(*blocks("authors", "json"))
    audit, snapshot, *later = blocks("authors", "sh")
    audited = run(audit)
    assert "12 tools" in audited
    assert " server.py\n" in audited  # A suggested command names the server as typed.
    run(snapshot)
    for line in ("init", "add tools.json", "commit -m Tools", "branch origin/main"):
        git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *line.split()]
        subprocess.run(git, check=True, capture_output=True)
    assert run("".join(later)).endswith(" tooltax compare tools.json\n")
    again = run("tooltax sweep tools.json --queries requests.jsonl --model claude-haiku-4-5")
    assert again.endswith(" tooltax compare --model claude-haiku-4-5 tools.json\n")


def test_an_engineer_records_changes_one_line_and_compares(run, endpoint):
    pytest.importorskip("pydantic_ai")
    program, change = blocks("engineers", "python")
    before, after, comparison = blocks("engineers", "sh")

    def record_and_profile(source, lines):
        Path("agent.py").write_text(source)
        recording, profiling = lines.splitlines()
        # `record` replaces its own process with the program's, so it cannot run in this one.
        words = [sys.executable if word == "python" else word for word in recording.split()[1:]]
        assert "A-1002 is delivered" in run_tooltax(*words).stdout
        return run(profiling)

    advice = record_and_profile(program, before)
    assert "tooltax compare" in advice
    assert "nothing to offer" not in advice
    changed = re.sub(r"^agent = .*\n", change, program, flags=re.MULTILINE)
    assert "find_tools," not in record_and_profile(changed, after)
    spent = [sum(profile(f"{name}.jsonl").parts.values()) for name in ("before", "after")]
    assert spent[1] < spent[0] / 2
    assert "hybrid" in run(comparison).splitlines()[0]
    assert json.loads(Path("compare/report.json").read_text())["decision"]
