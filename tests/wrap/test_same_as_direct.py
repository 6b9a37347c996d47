"""The same scripts, run direct and wrapped, must give both ends the same."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests import servers
from tests.gateway.support import VERSIONS, Client, http_gateway, showcase
from tests.support import TOOLTAX
from tests.wrap.support import wrapped

EVERYTHING = "--mode", "brief", "--results", "5000", "--set", 'deny = ["*absent*"]'
ANSWERS = {
    "elicitation/create": {"action": "accept", "content": {"name": "Ada"}},
    "sampling/createMessage": {"role": "assistant", "content": {"type": "text", "text": "Hi"}},
    "roots/list": {"roots": []},
}
ODD_IDS = [b"0", b"-1", b"1.5", b"1.0", b"1e3", b'""', b'"1"', b"null", b"true", b"[]", b"9" * 30]
NUMBERS = b"[1.10,1e400,-0,-0.0,1E5,0.1234567890123456789012,123456789012345678901234567890]"
TOOL = b'{"name": "%s", "inputSchema": {"type": "object"}, "x-odd": 1.10}'


def ask(number, method, params=b"{}"):
    return b'{"jsonrpc": "2.0", "id": %s, "method": "%s", "params": %s}\n' % (
        number,
        method,
        params,
    )


def tell(method, params=b"{}"):
    return b'{"jsonrpc": "2.0", "method": "notifications/%s", "params": %s}\n' % (method, params)


def answer(number, result):
    return b'{"result": %s, "id": %s, "jsonrpc": "2.0", "x-extra": 1}\n' % (result, number)


def says(*lines):
    return b"!say(%r)\n" % b"".join(lines)


def batch(*lines):
    return b"[%s]\n" % b", ".join(map(bytes.strip, lines))


CALL = b'{"name": "b", "arguments": {"n": %s, "s": "\\ud800 \xc3\xa9"}, "x": 1}' % NUMBERS
RESULT = b'{"content": [], "structuredContent": {"n": %s}, "_meta": {"a": 1}}' % NUMBERS
JUNK = [
    *(b"Starting...\n", b"\n", b"\xff\xfe\n", b"{\n", b"7\n", b"[]\n", b"[1, [2]]\n", b"{}\r\n"),
    *(b"[" * 100_000 + b"\n", b'{"id": %s}\n' % (b"1" * 5000), b'{"method": {}, "id": {}}\n'),
    *(b'\xef\xbb\xbf{"id": NaN}\n', b'{"method": "tools/call", "params": 7}\n'),
]
SCRIPT = [
    ask(b"1", b"initialize", b'{"protocolVersion": "1999-01-01", "capabilities": {"x": {}}}'),
    says(answer(b"1", b'{"instructions": "  Kept.  ", "capabilities": {"tasks": {}}}')),
    ask(b"2", b"tools/list"),
    says(answer(b"2", b'{"tools": [%s, 7, {"name": 1}], "nextCursor": ""}' % (TOOL % b"b"))),
    ask(b"3", b"tools/list", b'{"cursor": ""}'),
    says(answer(b"3", b'{"tools": [%s], "ttlMs": 5}' % (TOOL % b"a")), tell(b"tools/list_changed")),
    *(ask(n, b"tools/call", CALL) + says(answer(n, RESULT)) for n in ODD_IDS),
    batch(ask(b"4", b"tools/call", CALL), tell(b"x"), ask(b"5", b"tools/list")),
    says(batch(answer(b"5", b'{"tools": null}'), answer(b"4", RESULT))),
    ask(b"6", b"acme/unknown", NUMBERS),
    says(b'{"jsonrpc":"2.0","id":6,"error":{"code":-32601,"message":"No","data":%s}}\n' % NUMBERS),
    ask(b"7", b"tools/call", b'{"name": "a", "_meta": {"progressToken": 7}}'),
    says(tell(b"progress", b'{"progressToken": 7}'), ask(b"7", b"sampling/createMessage")),
    answer(b"7", RESULT),
    tell(b"cancelled", b'{"requestId": 7}'),
    says(answer(b"7", RESULT), answer(b"99", RESULT)),
    ask(b"8", b"tools/call", b'{"name": "a", "task": {"ttl": 1}}'),
    says(answer(b"8", b'{"task": {"taskId": "t", "status": "working"}}')),
    ask(b"9", b"tasks/result", b'{"taskId": "t"}'),
    says(answer(b"9", RESULT)),
    *JUNK,
    says(*JUNK),
    b'!sys.stderr.write("A warning, \\x1b[1mbold")\n',
    b"!say(repr(sorted(os.environ.items())).encode() + b'\\n')\n",
    says(b"No newline at the end"),
    b"Nor here",
]


def puppet(record):
    return [sys.executable, "-SE", Path(servers.__file__).with_name("puppet_server.py"), record]


def both_ways(tmp_path, script, *options, **launch):
    """Return what the server got, what it wrote on both streams, and its status, each way."""
    runs = []
    for command in (puppet(tmp_path / "got"), wrapped(puppet(tmp_path / "got"), *options)):
        done = subprocess.run(command, input=script, capture_output=True, timeout=120, **launch)
        runs.append(((tmp_path / "got").read_bytes(), done.stdout, done.stderr, done.returncode))
    return runs


def test_every_byte_arrives_as_it_was_sent(tmp_path):
    direct, relayed = both_ways(tmp_path, b"".join(SCRIPT))
    assert direct[0] == b"".join(SCRIPT) and direct[1].endswith(b"at the end")
    assert relayed == direct


@pytest.mark.parametrize("options", [(), EVERYTHING])
def test_huge_messages_pass_both_ways_at_once(tmp_path, options):
    big = b'{"text": "%s"}' % (b"x" * 20_000_000)
    flood = b"![say(%r %% (b'y' * size)) for size in [20_000_000] + [100] * 5000]\n"
    script = flood % tell(b"message", b'"%s"') + ask(b"1", b"acme/put", big) + tell(b"x") * 5000
    direct, relayed = both_ways(tmp_path, script, *options)
    assert len(direct[1]) > 20_000_000 and hash(relayed) == hash(direct)


@pytest.mark.parametrize("guarded", [False, True])
def test_a_line_past_the_limit_is_not_held(tmp_path, guarded):
    """The limit is lowered here. Under a guard, such a line of the client's is refused."""
    small = (
        "import tooltax.connect as c, tooltax.__main__ as m; c.MAX_MESSAGE_BYTES = 999; m.main()"
    )
    long = ask(b"1", b"acme/put", b'"%s"' % (b"x" * 200_000))
    flood = b"!say(b'y' * 200_000 + b'\\n' + b'z' * 999 + b'\\n' + b'end')\n"
    command = [sys.executable, "-c", small, "wrap", *(EVERYTHING if guarded else ()), "--"]
    command += puppet(tmp_path / "got")
    done = subprocess.run(command, input=long + flood, capture_output=True, timeout=120)
    *refusals, first, second, last = done.stdout.split(b"\n")
    assert (first, second, last) == (b"y" * 200_000, b"z" * 999, b"end")
    assert (tmp_path / "got").read_bytes() == (flood if guarded else long + flood)
    assert [json.loads(line)["id"] for line in refusals] == ([1] if guarded else [])


def test_a_client_that_does_not_read_holds_the_server_back(tmp_path):
    flood = b"![(say(b'x' * 99_999 + b'\\n'), os.write(2, b'.')) for _ in range(200)]\n"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(wrapped(puppet(tmp_path / "got")), bufsize=0, **pipes) as process:
        process.stdin.write(flood)
        process.stdin.close()
        written = []
        counter = threading.Thread(
            target=written.extend, args=[iter(lambda: process.stderr.read(1), b"")]
        )
        counter.start()
        received = 0
        while chunk := process.stdout.read(1000):
            received += len(chunk)
            assert len(written) <= received // 100_000 + 15
        counter.join()
    assert received == 200 * 100_000


def conversation(command, folder, version):
    with Client(command, folder, version, ANSWERS) as client:
        names = [tool["name"] for tool in client.request("tools/list")["tools"]]
        names = [name for name in names if name.startswith("test_")]
        meta = {"progressToken": "p"}
        results = [client.request("tools/call", name=name, _meta=meta) for name in names]
        results += [client.request(f"{kind}/list") for kind in ("prompts", "resources", "nothing")]
    timeless = re.sub(r"added_\d+", "added", json.dumps(results))
    return names, client.greeting, timeless, client.asked, client.notifications


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("options", [(), EVERYTHING])
def test_a_conversation_is_the_same_in_both_protocol_versions(tmp_path, version, options):
    direct = conversation(showcase(version), tmp_path, version)
    assert len(direct[0]) > 10 and direct[3] and direct[4]
    assert conversation(wrapped(showcase(version), *options), tmp_path, version) == direct


@pytest.mark.parametrize(
    ("package", "flags", "version"),
    [
        ("@modelcontextprotocol/conformance", (), "legacy"),
        ("conformance-modern", ("--suite", "all", "--spec-version", "2026-07-28"), "modern"),
    ],
)
def test_the_conformance_suite_scores_the_same(node_bin, tmp_path, package, flags, version):
    """The suite takes only a URL, so the same gateway stands in front of both."""

    def score(command, folder):
        folder.mkdir()
        with http_gateway(folder, "--no-auth", "--mode", "static", command=["--", *command]) as up:
            suite = ["node", node_bin.parent / package / "dist/index.js", "server", "--url", up[0]]
            subprocess.run([*suite, "-o", folder, *flags], capture_output=True, timeout=200)
        return sorted(
            (re.sub(r"-\d{4}-.*", "", path.parent.name), check["id"], check["status"])
            for path in folder.rglob("checks.json")
            for check in json.loads(path.read_text())
        )

    direct = score(showcase(version), tmp_path / "direct")
    assert sum(status == "SUCCESS" for *_, status in direct) >= 30
    assert score(wrapped(showcase(version)), tmp_path / "wrapped") == direct
    if version == "modern":  # A gateway takes a server that starts slowly for a legacy one.
        return
    (folder := tmp_path / "site").mkdir()
    command = ["--", *showcase(version)]
    with http_gateway(folder, "--no-auth", "--mode", "static", command=command) as (url, _):
        assert score([*TOOLTAX, "wrap", url], tmp_path / "remote") == direct
