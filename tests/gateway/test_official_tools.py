"""Checks by others' programs: the Inspector, the conformance suite and the reference servers."""

import json
import re
import subprocess

import pytest

from tests.gateway.support import (
    VERSIONS,
    Client,
    config,
    gateway,
    http_gateway,
    showcase,
    text,
    until,
)


def run(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=150)


@pytest.fixture(scope="module")
def urls(tmp_path_factory, node_bin):
    """A static gateway in front of a server of each protocol version."""
    options = "--no-auth", "--mode", "static"
    with (
        http_gateway(
            tmp_path_factory.mktemp("a"), *options, command=["--", *showcase("legacy")]
        ) as a,
        http_gateway(
            tmp_path_factory.mktemp("b"), *options, command=["--", *showcase("modern")]
        ) as b,
    ):
        yield {"legacy": a[0], "modern": b[0]}


@pytest.mark.parametrize(
    ("package", "options", "server", "least"),
    [
        ("@modelcontextprotocol/conformance", (), "legacy", 30),
        ("@modelcontextprotocol/conformance", (), "modern", 30),
        ("conformance-modern", ("--suite", "all", "--spec-version", "2026-07-28"), "modern", 30),
    ],
)
def test_the_conformance_suite(node_bin, urls, package, options, server, least, tmp_path):
    program = node_bin.parent / package / "dist/index.js"
    done = run("node", program, "server", "--url", urls[server], "-o", tmp_path, *options)
    scenarios = re.findall(r"^\S+ ([\w-]+): \d+ passed, (\d+) failed", done.stdout, re.MULTILINE)
    checks = [
        item for path in tmp_path.rglob("checks.json") for item in json.loads(path.read_text())
    ]
    failed = {check["id"] for check in checks if check["status"] == "FAILURE"}
    # That check wants `allOf` kept at a schema's root, where Anthropic and OpenAI refuse it.
    assert checks and failed <= {"sep-2106-composition-keywords-preserved"}, done.stdout[-5000:]
    assert len(scenarios) >= least, done.stdout[-5000:]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_inspector_lists_and_calls(node_bin, urls, version):
    inspector = node_bin / "mcp-inspector", "--cli", urls["legacy"], "--protocol-era", version
    listed = run(*inspector, "--method", "tools/list", "--strict")
    assert listed.returncode == 0 and "test_simple_text" in listed.stdout, listed.stderr
    called = run(*inspector, "--method", "tools/call", "--tool-name", "test_simple_text")
    assert text(json.loads(called.stdout)) == "Plain words."


def calls_on(name, folder):
    file = str(folder / "note.txt")
    entity = {"name": "Ada", "entityType": "person", "observations": ["counts"]}
    return {
        "filesystem": [
            ("list_allowed_directories", {}),
            ("write_file", {"path": file, "content": "é\n"}),
            ("read_text_file", {"path": file}),
            ("read_text_file", {"path": str(folder / "missing")}),
        ],
        "memory": [
            ("create_entities", {"entities": [entity]}),
            ("read_graph", {}),
            ("delete_entities", {"entityNames": ["Ada"]}),
        ],
        "everything": [
            ("get-sum", {"a": 1, "b": 2}),
            ("get-tiny-image", {}),
            ("get-resource-links", {"count": 2}),
            ("get-structured-content", {"location": "Chicago"}),
            ("get-annotated-message", {"messageType": "error", "includeImage": True}),
            ("trigger-elicitation-request", {}),
        ],
    }[name]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_reference_servers_give_the_same_results(node_bin, tmp_path, version):
    """The filesystem server has no arguments, and so only the client's roots."""
    shared = tmp_path / "shared"
    shared.mkdir()
    answers = {
        "roots/list": {"roots": [{"uri": shared.as_uri()}]},
        "elicitation/create": {"action": "decline"},
    }
    names = "filesystem", "memory", "everything"
    memory = f"MEMORY_FILE_PATH={tmp_path / 'memory.jsonl'}"
    commands = {name: ["env", memory, node_bin / f"mcp-server-{name}"] for name in names}
    sources = config(tmp_path, **commands)
    expected = {name: directly(commands[name], name, shared, answers) for name in names}
    with gateway(
        tmp_path, sources, "--access", "read-write", version=version, answers=answers
    ) as client:
        for name in names:
            for (tool, arguments), same in zip(calls_on(name, shared), expected[name], strict=True):
                result = client.call("call_write_tool", name=f"{name}__{tool}", arguments=arguments)
                assert {key: result[key] for key in result.keys() - {"resultType", "_meta"}} == same
        assert "filesystem__read_text_file" in text(client.call("find_tools", query="read text"))
        prompt = client.request("prompts/get", name="everything__simple-prompt")
        link = expected["everything"][2]["content"][1]["uri"]
        assert prompt["messages"] and client.request("resources/read", uri=link)["contents"]


def directly(command, name, shared, answers):
    with Client(command, shared.parent, answers=answers) as client:
        client.request("tools/list")
        if name == "filesystem":
            until(lambda: str(shared) in text(client.call("list_allowed_directories")))
        results = [client.call(tool, **arguments) for tool, arguments in calls_on(name, shared)]
        client.process.terminate()
    return results
