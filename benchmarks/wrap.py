"""What `wrap` adds to a start and to a call, beside a byte relay and mcp-compressor.

    python -m benchmarks.wrap --data DIR [--compressor PROGRAM] [--rounds 5]

PROGRAM comes with `pip install mcp-compressor`. A scripted server that answers at once lists
GitHub's real tools and an echo tool. The proxies take turns, and each figure is the best round's.
"""

import compileall
import json
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import psutil

import tooltax
from benchmarks.gateway import ECHO, HELLO, PEERS
from benchmarks.sessions import Session, write_config
from benchmarks.support import TOOLTAX, argument_parser, print_table
from tests.servers import scripted_command
from tests.support import save_list
from tooltax import load

INSTALLED = "--name", "bench", "--client", "gemini", "--mode", "brief", "--results", "5000"
SECONDS_OF_A_SLOW_START = 0.5


class Figures(NamedTuple):
    start: float
    slow_start: float
    call: float
    megabytes: float


def commands(server, config, compressor):
    """Return each way's command, and the parameters of its call to the echo tool."""
    call = {"name": "echo", "arguments": HELLO}
    ways = {
        "direct": (server, call),
        "byte relay": ([*PEERS, "relay", write_config(config, {"bench": server})], call),
        "wrap": ([*TOOLTAX, "wrap", "--", *server], call),
        "wrap, brief and 5,000": ([*TOOLTAX, "wrap", *INSTALLED, "--", *server], call),
    }
    if compressor:
        invoke = {
            "name": "invoke_tool",
            "arguments": {"tool_name": "echo", "tool_input": HELLO},
        }
        ways["mcp-compressor"] = [compressor, "--config", config], invoke
    return ways


def own_megabytes(session, server):
    """Add up the memory of the proxy's processes, without the server's."""
    top = psutil.Process(session.process.pid)
    own = [member for member in (top, *top.children(True)) if member.cmdline() != server]
    return sum(member.memory_info().rss for member in own) / 1e6


def measure(quick, slow, server):
    (command, call), (slow_command, _) = quick, slow
    with tempfile.TemporaryDirectory() as home:
        with closing(Session(slow_command, home)) as session:
            slow_start = session.first_list()[2]
        with closing(Session(command, home)) as session:
            start = session.first_list()[2]
            session.timed([call] * 50, 1)
            time.sleep(0.1)
            milliseconds, results = session.timed([call] * 2000, 1)
            assert HELLO["text"] in json.dumps(results[-1])
            return Figures(start, slow_start, milliseconds, own_megabytes(session, server))


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--compressor", type=Path, help="the mcp-compressor program")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    compileall.compile_dir(Path(tooltax.__file__).parent, quiet=1)  # As pip did for the peer.
    tools = [tool.definition for tool in load(options.data / "catalogs").server("github").tools]
    rounds = defaultdict(list)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        server = scripted_command(tools=save_list(folder / "tools.json", [*tools, ECHO]))
        late = ["/bin/sh", "-c", f'sleep {SECONDS_OF_A_SLOW_START}; exec "$@"', "sh", *server]
        quick = commands(server, folder / "quick.json", options.compressor)
        slow = commands(late, folder / "slow.json", options.compressor)
        for _ in range(options.rounds):
            for name in quick:
                rounds[name].append(measure(quick[name], slow[name], server))
    best = {name: Figures(*map(min, zip(*found, strict=True))) for name, found in rounds.items()}
    direct = best.pop("direct")
    print(f"{len(tools) + 1} tools. Direct: {direct.start:.2f} s, {direct.call:.3f} ms a call.")
    print_table(
        ["Proxy", "Added to a call", "Added to a quick start", "To a slow one", "Memory"],
        [
            [
                name,
                f"{figures.call - direct.call:.3f} ms",
                f"{figures.start - direct.start:.2f} s",
                f"{figures.slow_start - direct.slow_start:.2f} s",
                f"{figures.megabytes:.0f} MB",
            ]
            for name, figures in best.items()
        ],
    )


if __name__ == "__main__":
    main()
