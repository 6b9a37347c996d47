"""Times tooltax through each interface, beside its peers, in one run.

    python -m benchmarks --data DIR --peers PEERS [PART...]

PEERS is a virtual environment, which also holds the peers from npm:

    python -m venv PEERS
    PEERS/bin/pip install agent-friend headroom-ai mcp-checkup mcp-compat mcp-compressor mcp-tax \\
        mcpvitals terse-mcp
    npm install --prefix PEERS @ratel-ai/mcp-server ccusage codeburn

Some of them download a tokenizer, unless TIKTOKEN_CACHE_DIR holds it. Each part is a module of this
package, and can be run by itself with more options.
"""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.support import argument_parser


def parts(data, peers):
    """Return each part's arguments."""
    given, programs = ["--data", data], peers / "bin"
    compressor = ["--compressor", programs / "mcp-compressor"]
    return {
        "commands": [*given, "--peers", programs],
        "wrap": [*given, *compressor],
        "results": [*given, "--peers", programs],
        "profile": [data / "sessions", "--peers", peers / "node_modules" / ".bin"],
        "record": [],
        "frameworks": given,
        "gateway": [*given, *compressor, "--ratel", peers],
        "search": given,
    }


def run(name, arguments):
    """Run a part in a process of its own, so that none finds another's imports or memory."""
    print(f"## {name}\n", flush=True)
    started = time.monotonic()
    status = subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode
    outcome = "failed after" if status else "took"
    print(f"\n{name} {outcome} {time.monotonic() - started:.0f} s.\n", flush=True)
    return status


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="see above")
    parser.add_argument("names", nargs="*", metavar="PART", help="by default, all")
    options = parser.parse_args()
    known = parts(options.data.resolve(), options.peers.resolve())
    if unknown := set(options.names) - set(known):
        parser.error(f"unknown part {min(unknown)}; there are {', '.join(known)}")
    statuses = [run(name, known[name]) for name in options.names or known]
    raise SystemExit(any(statuses))


if __name__ == "__main__":
    main()
