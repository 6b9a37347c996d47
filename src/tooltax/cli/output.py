"""Results go to standard output or a file; notices and questions go to standard error."""

import errno
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NoReturn

import click

from tooltax._util.writing import write_atomically
from tooltax.errors import TooltaxError
from tooltax.report.document import Command, Document, Text
from tooltax.report.terminal import fitted, to_text


def emit(result: str | Document, output: Path | None = None) -> None:
    """Write a result to a file, or else to standard output."""
    stream = sys.stdout if output is None else None
    if isinstance(result, Document):
        result = to_text(result, stream)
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
    """Print a result that is only a few sentences."""
    emit(fitted("\n".join(lines), sys.stdout))


def suggest(advice: str, command: str) -> None:
    """Print a command that the user may want next."""
    emit(Document("", [Text(advice), Command(command)]))


def notice(message: str) -> None:
    print(fitted(message, sys.stderr), file=sys.stderr)


def log_as_notices() -> None:
    """Show the library's logged warnings, such as a server's failure, as notices."""
    import logging

    notice_once = cache(notice)

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            notice_once(record.getMessage())

    logging.lastResort = Notices(logging.WARNING)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def ask(question: str, *, default: bool = False) -> bool:
    """Ask the user a yes-or-no question. Without a terminal the answer is no."""
    return can_ask() and click.confirm(fitted(question, sys.stderr), default=default, err=True)


def agreed(question: str, *, yes: bool, dry_run: bool) -> bool:
    """Return whether to make a change, and ask the user unless a flag has decided."""
    if not (dry_run or yes or can_ask()):
        raise TooltaxError("Nothing was changed: there is no terminal to ask on. Pass --yes.")
    if not dry_run and (yes or ask(question, default=True)):
        return True
    notice("Nothing was changed.")
    return False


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
