"""Times every command, the library and the gateway at 10, 820 and 8,200 tools, beside peers.

    python -m benchmarks.commands --data DIR [--peers VENV/bin] [--sizes 10,820] [--rounds 3]

The peers are the programs of `pip install agent-friend mcp-compat mcp-checkup mcp-tax mcpvitals`.
Two of them download a tokenizer, unless TIKTOKEN_CACHE_DIR holds it.
"""

import json
import os
import shlex
import socket
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.sessions import SERVE_ON_HTTP, HttpSession, Session, write_config
from benchmarks.support import (
    PATIENCE,
    TOOLTAX,
    Timing,
    argument_parser,
    first_and_repeat,
    print_table,
    time_command,
)
from tests.servers import scripted_command
from tests.support import save_list
from tooltax import load

LIBRARY = {
    "load and count_request": """
from tooltax.providers import Api, to_wire
tools = [to_wire(tool.definition, Api.ANTHROPIC) for tool in catalog]
body = {"model": "claude-sonnet-5-5", "messages": [], "tools": tools}
tooltax.count_request(body, api="anthropic")""",
    "load and Surface": "tooltax.Surface(catalog).tools",
    "load and Index": "tooltax.Index(catalog).search('open a pull request')",
    "load and lazy Index": "tooltax.Index(catalog, semantic='lazy').search('open a pull request')",
}
PARSE = "import json, sys; json.load(open(sys.argv[1]))"
PREAMBLE = "import sys, tooltax; catalog = tooltax.load(sys.argv[1])"


class Workload:
    """One server of real tools. Copies get their own names and text, so that no cache helps."""

    def __init__(self, real, size, folder):
        step = max(len(real) // size, 1)
        picked = [(number // len(real), real[number * step % len(real)]) for number in range(size)]
        tools = [
            tool.definition
            | {"name": f"{tool.key}_{copy}", "description": f"Region {copy}. {tool.description}"}
            for copy, tool in picked
        ]
        self.folder = folder
        self.saved, self.changed = folder / "tools.json", folder / "changed.json"
        self.saved.write_text(json.dumps(tools))  # The peers read only a bare array.
        edited = [tool | {"description": "Gone."} for tool in tools[1::10]]
        rest = [tool for number, tool in enumerate(tools) if number % 10 > 1]
        self.changed.write_text(json.dumps(edited + rest))
        self.server = scripted_command(tools=save_list(folder / "served.json", tools))
        self.config = write_config(folder / "mcp.json", {"tools": self.server})
        self.queries = folder / "queries.jsonl"
        labelled = ({"query": t["description"][:80], "expected": [t["name"]]} for t in tools[:100])
        self.queries.write_text("\n".join(map(json.dumps, labelled)))


def commands(work, peers):
    def peer(name, *arguments):
        return {f"Peer: {name}": [peers / name, *arguments]} if peers else {}

    def own(label, *arguments):
        return {f"{label}": [*TOOLTAX, label.split()[0], *arguments]}

    saved, trial = work.saved, ["--dry-run", "-o", work.folder / "trial"]
    return {
        **own("--help"),
        "Floor: Python parses the list": [sys.executable, "-c", PARSE, saved],
        **own("audit", saved),
        **peer("agent-friend", "grade", saved),
        **own("audit -- SERVER", "--", *work.server),
        **peer("mcp-checkup", "weigh", shlex.join(work.server)),
        **peer("mcpvitals", "check", shlex.join(work.server)),
        **peer("mcp-tax", "audit"),
        **own("snapshot", saved),
        **own("diff", saved, work.changed),
        **peer("mcp-compat", saved, work.changed),
        **own("search", "open a pull request", saved),
        **own("recall", saved, "--queries", work.queries),
        **own("plan", saved, "--dry-run"),
        **own("export", saved, "--api", "anthropic"),
        **own("sweep --dry-run", saved, "--questions", work.queries, *trial),
        **own("compare --dry-run", saved, *trial),
        **{
            name: [sys.executable, "-c", f"{PREAMBLE}\n{code}", saved]
            for name, code in LIBRARY.items()
        },
    }


def installing(work, home):
    """Each step finds the caches as the one before it left them."""
    config = Path(os.environ["HOME"], ".cursor", "mcp.json")
    config.parent.mkdir(exist_ok=True)
    config.write_bytes(work.config.read_bytes())
    steps = [["install", "cursor", "--yes"], ["status"], ["uninstall", "cursor", "--yes"]]
    rounds = [[time_command([*TOOLTAX, *step], home, runs=1) for step in steps] for _ in range(2)]
    return {f"{step[0]}": timings for step, *timings in zip(steps, *rounds, strict=True)}


def serving(work, kind, home):
    flags = SERVE_ON_HTTP if kind is HttpSession else []
    with closing(kind([*TOOLTAX, "serve", work.config, *flags], home)) as session:
        seconds = session.first_list()[2]
        session.request("tools/call", {"name": "find_tools", "arguments": {"query": "list issues"}})
        return Timing(seconds, session.megabytes())


def measure(work, peers):
    os.environ["MCP_TAX_CLAUDE_JSON"] = str(work.config)
    timings = {name: first_and_repeat(words, 1) for name, words in commands(work, peers).items()}
    timings |= installing(work, work.folder / "installed")
    for name, kind in (("stdio", Session), ("HTTP", HttpSession)):
        label = f"serve on {name}: first list, memory at a search"
        timings[label] = [serving(work, kind, work.folder / name) for _ in range(2)]
    return timings


def cell(rounds):
    """The fastest of each: on a shared machine, other load only ever adds time."""
    first, again = map(min, zip(*rounds, strict=True))
    if first.seconds >= PATIENCE:
        return f"over {PATIENCE} s"
    peak = max(first.peak_mb, again.peak_mb)
    return f"{first.seconds:.2f} / {again.seconds:.2f} s, {peak:.0f} MB"


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--peers", type=Path, metavar="DIR", help="where the peers' programs are")
    parser.add_argument("--sizes", default="10,820,8200")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    real, sizes = load(options.data / "catalogs").tools, list(map(int, options.sizes.split(",")))
    measured = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as unused:
        # No real client's config or history is seen, and a dry run has an endpoint to name.
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        endpoint = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        os.environ |= {"HOME": home, "LLM_BASE_URL": endpoint, "LLM_MODEL": "any"}
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ.pop(name, None)
        for size in sizes * options.rounds:
            work = Workload(real, size, Path(tempfile.mkdtemp(dir=home)))
            for name, pair in measure(work, options.peers).items():
                measured[name][size].append(pair)
    rows = [[name, *map(cell, by_size.values())] for name, by_size in measured.items()]
    print_table(["First / again, peak memory", *(f"{size:,} tools" for size in sizes)], rows)


if __name__ == "__main__":
    main()
