"""What the model is shown of results, from the real filesystem and memory servers among others."""

import json

import pytest

from tests.real_clients.machine import Step
from tests.results.support import issues, result_of
from tests.support import definition

TABLES = repr([f"table {number}" for number in range(80)])
TOOLS = [
    definition("tables", "Lists tables.", hints={"readOnlyHint": True}),
    definition("search", "Finds issues.", hints={"readOnlyHint": True}),
]
# In characters, these are about 15,000, 38,000, 55,000 and 277,000.
ROWS = (110, 280, 400, 2000)
RESULTS = [
    ["tables", result_of(TABLES)],
    *(["search", result_of(json.dumps({"items": issues(rows)}))] for rows in ROWS),
]
LOG = "".join(f"12:00 worker {n % 7} finished job J{n * 7919}X\n" for n in range(500))
LOGGED_JOB = f"J{300 * 7919}X"
CLIPS = ("claude-code", "gemini", "opencode")
# Words of each client's notice, and how many of the searches it puts in a file.
NOTICES = {"claude-code": ("saved to", 2), "copilot": ("Saved to", 3)}


def real_servers(machine, node_bin):
    """Both list an output schema for each tool, and send structured content."""
    for number in range(40):
        machine.write(f"shop/src/module_{number}.py", "")
    machine.write("shop/jobs.log", LOG)
    people = [
        {"type": "entity", "name": f"person{n}", "entityType": "user", "observations": ["Pays."]}
        for n in range(40)
    ]
    graph = machine.write("graph.jsonl", "\n".join(map(json.dumps, people)))
    memory = ["env", f"MEMORY_FILE_PATH={graph}", node_bin / "mcp-server-memory"]
    return {
        "files": machine.entry([node_bin / "mcp-server-filesystem", machine.project]),
        "memory": machine.entry(memory),
    }


def test_no_result_fails_a_clipped_one_is_read_back_and_audit_says_what_is_sent(machine, node_bin):
    steps = [
        Step("files", "directory_tree", {"path": str(machine.project / "src")}, ["module_39.py"]),
        Step("memory", "read_graph", needs=["person39"]),
        Step("db", "tables", needs=["table 79"]),
        Step("files", "read_text_file", {"path": str(machine.project / "jobs.log")}, [LOGGED_JOB]),
        *(Step("db", "search") for _ in ROWS),
    ]
    entries = real_servers(machine, node_bin) | {"db": machine.server("db", TOOLS, RESULTS)}
    comparison = machine.compare(steps, machine.allow(entries), audit=True)
    direct, installed = comparison.direct, comparison.installed

    assert installed.missing == direct.missing
    # Copilot CLI and Cline show only the start and the end of the log.
    assert direct.missing == ([LOGGED_JOB] if machine.client in ("copilot", "cline") else [])
    read_back = [tool for tool, _ in installed.replies[3]] == ["read_text_file", "read_result"]
    assert read_back == (machine.client in CLIPS)
    if machine.client == "codex":
        assert installed.tokens == direct.tokens
    else:
        assert all("table of 40 objects" in installed.shown(step) for step in (0, 1))
        assert comparison.saved > 0
    notice, count = NOTICES.get(machine.client, ("", 0))
    for step in range(len(steps) - count, len(steps)):
        assert notice in direct.shown(step) and notice in installed.shown(step)
    for audited, sent in comparison.audits:
        assert audited == pytest.approx(sent, rel=0.15, abs=150)
