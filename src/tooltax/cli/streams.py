"""The standard streams, which may be closed, full, or in an encoding that lacks a character."""

import io
import os
import sys
from contextlib import suppress
from typing import NoReturn


def steady_streams() -> None:
    """Replace a closed stream with the null device, and show unencodable text as `?`."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if sys.platform == "win32" and isinstance(sys.stderr, io.TextIOWrapper):
        # As results are, and as a console is already. A pipe would get the legacy code page.
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def leave(status: int, error: str | None = None) -> NoReturn:
    if error:
        from tooltax.cli.output import notice

        with suppress(OSError):
            notice(f"error: {error}")
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again at exit, complain, and change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(status)
