"""A stdio server that writes exactly the bytes that it is told to, and records those that it gets.

    python puppet_server.py RECORD

A line that starts with `!` is Python, run with `say(bytes)` at hand. All others are only recorded.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def say(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def sleeper(**options):
    """Start a process that ignores SIGTERM and would stay for minutes, and return its id."""
    script = "trap '' TERM; echo; while [ $((n += 1)) -lt 200 ]; do sleep 1; done"
    child = subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, **options)
    child.stdout.readline()
    return child.pid


if __name__ == "__main__":
    scope = {"say": say, "sleeper": sleeper, "os": os, "signal": signal, "sys": sys, "time": time}
    with Path(sys.argv[1]).open("wb", 0) as record:
        for line in sys.stdin.buffer:
            record.write(line)
            if line.startswith(b"!"):
                exec(line[1:], scope)
