"""Results go to standard output or a file; notices and questions go to standard error."""

import errno
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NoReturn

import click

from tooltax._util.writing import write_atomically
from tooltax.report.terminal import Screen, fitted


def emit(result: str | Screen, output: Path | None = None) -> None:
    if isinstance(result, Screen):
        result = result.render(sys.stdout if output is None else None)
    text = result if result.endswith("\n") else result + "\n"
    if output is not None:
        write_atomically(output, text)
        return
    try:
        _write(text)
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # Its form of a closed pipe.
            raise BrokenPipeError(errno.EPIPE, error.strerror) from error
        raise


def say(*lines: str) -> None:
    """A result that is only a few sentences."""
    emit(fitted("\n".join(lines), sys.stdout))


def notice(message: str) -> None:
    print(fitted(message, sys.stderr), file=sys.stderr)


def log_as_notices() -> None:
    """For a command that runs servers through the library, which logs their failures."""
    import logging

    notice_once = cache(notice)

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notice_once(record.getMessage())

    logging.lastResort = Notices(logging.WARNING)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def ask(question: str, *, default: bool = False) -> bool:
    """Without a terminal nobody is asked, and the answer is no."""
    return can_ask() and click.confirm(fitted(question, sys.stderr), default=default, err=True)


def fail_gate(reasons: Iterable[str]) -> NoReturn:
    for reason in reasons:
        notice(f"gate failed: {reason}")
    raise click.exceptions.Exit(1)


def _write(text: str) -> None:
    if sys.stdout.isatty():
        # Not every terminal has every character. Windows' NUL counts as one, with a code page.
        encoding = sys.stdout.encoding
        sys.stdout.write(text.encode(encoding, errors="replace").decode(encoding))
    else:
        # A pipe gets UTF-8 whatever the platform's code page is.
        sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()
