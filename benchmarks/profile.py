"""Checks `tooltax profile` against ccusage, codeburn and a tokenizer, and times all three.

python -m benchmarks.profile SESSIONS --peers node_modules/.bin [--megabytes 300]

SESSIONS has a folder of real histories for each client. Run it without a network.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_PLACES = {
    "claude-code": ".claude/projects/p/",
    "codex": ".codex/sessions/2026/01/01/rollout-",
    "gemini-cli": ".gemini/tmp/p/chats/session-",
}
_FIELDS = ("input", "cache_write", "cache_read", "output")
_CCUSAGE_FIELDS = ("inputTokens", "cacheCreationTokens", "cacheReadTokens", "outputTokens")
_IDS = re.compile(rb'"(msg_|req_|toolu_)|"(sessionId":\s*")')
_PARSE = "import json,sys,pathlib\nfor p in pathlib.Path(sys.argv[1]).rglob('*.jsonl'):\n"
_PARSE += " for line in p.open('rb'): json.loads(line)"
_PROFILE = [sys.executable, "-m", "tooltax", "profile", "--since", "all", "--format", "json"]


class Run(NamedTuple):
    output: bytes
    processor: float
    wall: float
    megabytes: float


def run(command: list[str], home: Path) -> Run:
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as process:
        output = process.stdout.read() if process.stdout else b""
        _, _, used = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    return Run(output, used.ru_utime + used.ru_stime, wall, used.ru_maxrss / 1024)


def histories(sessions: Path, client: str) -> list[Path]:
    """List a client's files, without the stream-json output that no peer reads."""
    files = sorted((sessions / client).glob("*.json*"))
    return [file for file in files if b'"subtype":"init"' not in file.read_bytes()]


def install_history(sessions: Path, client: str, home: Path) -> None:
    """Put a client's samples where the client keeps its history."""
    files: dict[str, bytes] = {}
    if client == "opencode":
        storage = ".local/share/opencode/storage"
        for export in (json.loads(file.read_bytes()) for file in (sessions / client).iterdir()):
            session = export["info"]["id"]
            records = [("session/p", export["info"])]
            for message in export["messages"]:
                records.append((f"message/{session}", message["info"]))
                records += [(f"part/{part['messageID']}", part) for part in message["parts"]]
            for folder, record in records:
                files[f"{storage}/{folder}/{record['id']}.json"] = json.dumps(record).encode()
    else:
        files = {
            _PLACES[client] + file.name: file.read_bytes() for file in histories(sessions, client)
        }
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)


def compare_totals(sessions: Path, peers: Path, work: Path) -> None:
    print("| totals | | input | cache write | cache read | output | dollars |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for client in (*_PLACES, "opencode"):
        install_history(sessions, client, home := work / client)
        ours = json.loads(run(_PROFILE, home).output)["billed"]
        totals = json.loads(run(ccusage(peers), home).output)["totals"]
        burned = json.loads(run(codeburn(peers), home).output)["overview"]
        rows = {
            "tooltax": [*(ours[field] for field in _FIELDS), ours["dollars"]],
            "ccusage": [*(totals[field] for field in _CCUSAGE_FIELDS), totals["totalCost"]],
            "codeburn": [
                *(burned["tokens"][f] for f in ("input", "cacheWrite", "cacheRead", "output")),
                burned["cost"],
            ],
        }
        for name, (*tokens, dollars) in rows.items():
            cells = " | ".join(f"{count:,}" for count in tokens)
            print(f"| {client} | {name} | {cells} | {dollars:.2f} |")


def ccusage(peers: Path) -> list[str]:
    return [str(peers / "ccusage"), "daily", "--json", "--offline"]


def codeburn(peers: Path) -> list[str]:
    return [str(peers / "codeburn"), "report", "--from", "2020-01-01", "--format", "json"]


def result_texts(file: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each result's model, tool and text, read without tooltax."""
    names: dict[str, str] = {}
    model = ""
    for record in map(json.loads, file.read_bytes().splitlines()):
        holder = record.get("message") or record.get("payload") or {}
        model = holder.get("model") or model
        content = holder.get("content")
        for block in [holder, *(content if isinstance(content, list) else [])]:
            if "name" in block:
                names[block.get("call_id") or block.get("id")] = block["name"]
            elif block.get("type", "").endswith(("tool_result", "call_output")):
                body: Any = block.get("content", block.get("output"))
                text = body if isinstance(body, str) else "".join(p.get("text", "") for p in body)
                if name := names.get(block.get("tool_use_id") or block["call_id"]):
                    yield model, name, text


def compare_results(sessions: Path) -> None:
    from tooltax.cost import TokenCounter
    from tooltax.profile import profile

    errors = []
    for file in sorted(sessions.glob("*/*.jsonl")):
        counted = Counter[str]()
        for model, tool, text in result_texts(file):
            counted[tool] += TokenCounter(model).text(text)
        ours = {tool.name: tool.result_tokens for tool in profile(file).tools}
        heavy = [(tool, tokens) for tool, tokens in counted.most_common(3) if tokens >= 1000]
        errors += [ours[tool] / tokens - 1 for tool, tokens in heavy]
    shown = " ".join(f"{error:+.0%}" for error in sorted(errors))
    print(f"\nEach file's three heaviest tools of 1,000 tokens or more, by a tokenizer: {shown}\n")


def compare_speed(sessions: Path, peers: Path, home: Path, megabytes: int) -> None:
    folder = home / ".claude/projects/p"
    folder.mkdir(parents=True)
    originals = [file.read_bytes() for file in histories(sessions, "claude-code")]
    for copy in range(round(megabytes * 1e6 / sum(map(len, originals)))):
        for number, text in enumerate(originals):
            renamed = _IDS.sub(rb'"\1\2c%d' % copy, text)
            (folder / f"{copy}-{number}.jsonl").write_bytes(renamed)
    # The first run on any machine also compiles tooltax and looks the prices up.
    run([*_PROFILE, *map(str, histories(sessions, "claude-code"))], home)
    commands = {
        "json.loads": [sys.executable, "-c", _PARSE, str(folder)],
        "tooltax, first": [*_PROFILE, str(folder)],
        "tooltax, repeat": [*_PROFILE, str(folder)],
        "tooltax, other options": _PROFILE,
        "ccusage": ccusage(peers),
        "codeburn, first": codeburn(peers),
        "codeburn, repeat": codeburn(peers),
    }
    print(f"| {megabytes} MB | processor s | wall s | peak MB |\n| --- | ---: | ---: | ---: |")
    for name, command in commands.items():
        result = run(command, home)
        print(f"| {name} | {result.processor:.2f} | {result.wall:.2f} | {result.megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--megabytes", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        os.environ["TOOLTAX_HOME"] = work
        compare_totals(options.sessions, options.peers, Path(work))
        print()
        # A child's peak memory starts at its parent's, so the tokenizers are loaded last.
        compare_speed(options.sessions, options.peers, Path(work, "large"), options.megabytes)
        compare_results(options.sessions)


if __name__ == "__main__":
    main()
