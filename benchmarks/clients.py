"""Counts the input tokens of real clients' sessions, direct and after `tooltax install --yes`.

    python -m benchmarks.clients --data DIR [--programs DIR] [--clients gemini,opencode]

The programs are those of `npm install --prefix tests/real_clients`. A scripted model makes the
calls, and the network is switched off with `unshare --net`.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.support import argument_parser, print_table
from tests.real_clients import workloads
from tests.real_clients.machine import COMMANDS, Machine, why_unavailable
from tooltax.clients import CLIENTS

SESSIONS = {
    "Definitions": workloads.definitions,
    "Writes": workloads.first_writes,
    "Writes among many": workloads.first_writes_among_many,
    "Small": workloads.small_servers,
    "GitHub": workloads.github_results,
    **{f"Any {seed + 1}": partial(workloads.any_results, seed=seed) for seed in range(3)},
}
# Connected directly, Copilot CLI refuses the eight catalogs as too large for its model.
REFUSED = {("copilot", "Definitions"), ("copilot", "Writes among many")}


def figures(comparison):
    before, after = comparison.direct.tokens, comparison.installed.tokens
    change = f"{-comparison.saved:+.1%}"
    return [f"{sum(before):,}", f"{sum(after):,}", change, f"{len(before)} → {len(after)}"]


def measure(client, options, folder):
    """Returns the client's rows in the table of sessions, and in that of audits."""
    title, sessions, audits = CLIENTS[client].title, [], []
    for name in options.sessions:
        if (client, name) in REFUSED:
            continue
        has_hook = client == "claude-code" and name == "GitHub"
        for remote in (False, True) if has_hook else (False,):
            machine = Machine(client, tempfile.mkdtemp(dir=folder), options.programs)
            workload = SESSIONS[name](options.data)
            comparison = workload.compare(machine, remote=remote, audit=name == "Definitions")
            if comparison.installed.calls != comparison.direct.calls:
                sys.exit(f"{title} made other calls in {name} once tooltax was installed.")
            sessions.append([title, f"{name}, by the hook" if remote else name])
            sessions[-1] += figures(comparison)
            print(*sessions[-1], *comparison.audits, sep="  ", file=sys.stderr)
            if comparison.audits:
                pairs = (f"{ours:,} / {sent:,}" for ours, sent in comparison.audits)
                audits.append([title, *pairs])
    return sessions, audits


def main():
    parser = argument_parser(__doc__)
    programs = Path(__file__).parents[1] / "tests/real_clients/node_modules/.bin"
    parser.add_argument("--programs", type=Path, default=programs, metavar="DIR")
    parser.add_argument("--clients", type=lambda text: text.split(","), default=list(COMMANDS))
    parser.add_argument("--session", dest="sessions", action="append", choices=SESSIONS)
    options = parser.parse_args()
    options.sessions = options.sessions or list(SESSIONS)
    sessions, audits = [], []
    with tempfile.TemporaryDirectory() as folder:
        for client in options.clients:
            if reason := why_unavailable(client, options.programs):
                print(f"Left out: {reason}.", file=sys.stderr)
                continue
            rows, audit = measure(client, options, folder)
            sessions += rows
            audits += audit
    print_table(["Client", "Session", "Direct", "Installed", "Change", "Requests"], sessions)
    if audits:
        print_table(["Up front: audit / sent", "Direct", "Installed"], audits)


if __name__ == "__main__":
    main()
