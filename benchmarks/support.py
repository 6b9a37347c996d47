"""What the benchmarks share: the data folder, timing of whole commands, and tables."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tooltax.report.formats import markdown_table

TOOLTAX = [sys.executable, "-m", "tooltax"]
PATIENCE = 60

# In a small process of its own: a child's peak memory starts from that of its parent.
_STOPWATCH = f"""
import os, signal, sys, time
silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm({PATIENCE})
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    peak_mb: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


def argument_parser(description):
    verbatim = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=verbatim)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    return parser


def time_command(command, home=None, runs=3):
    """The median of `runs`. Without `home`, each run starts with empty caches."""
    timings = []
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as empty:
            timings.append(_time_once(command, home or empty))
    return Timing(*(statistics.median(column) for column in zip(*timings, strict=True)))


def first_and_repeat(command, runs=3):
    """One run with empty caches, and the median of `runs` more."""
    with tempfile.TemporaryDirectory() as home:
        first = _time_once(command, home)
        return first, time_command(command, home, runs) if first.seconds < PATIENCE else first


def print_table(header, rows):
    cells = [[str(cell) for cell in row] for row in rows]
    print(markdown_table(header, cells, "l" + "r" * (len(header) - 1)), end="\n\n", flush=True)


def _time_once(command, home):
    words = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)]
    environment = os.environ | {"TOOLTAX_HOME": str(home)}
    seconds, peak, status = subprocess.check_output(words, env=environment, text=True).split()
    if int(status) and float(seconds) < PATIENCE:
        raise subprocess.CalledProcessError(int(status), command)
    return Timing(float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
