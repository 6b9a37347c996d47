"""Suggested commands, written so that the user's shell runs them when they are pasted."""

import os
import re
import shlex
import sys
from collections.abc import Iterable

from tooltax._util.programs import double_quoted

_PLAIN_ON_WINDOWS = re.compile(r"(?!-\w*[.:])[\w./\\:=+-]+")
# What PowerShell reads inside double quotes. It takes typographic quotes for plain ones.
_LIVE_IN_QUOTES = re.compile("[`$\u201c-\u201e]")
_WORD = r"""(?:'[^']*'|"[^"]*"|\S)+"""
_OPTION_OR_WORD = re.compile(rf"(?:--?\w[\w-]* (?!-))?{_WORD}")


def quoted(*words: str) -> str:
    return " ".join(map(shlex.quote if _is_posix() else _quoted_for_windows, words))


def folded(command: str, width: int) -> list[str]:
    """Breaks a command into lines, except on Windows, whose shells continue lines differently."""
    if len(command) <= width or not _is_posix():
        return [command]
    lines: list[str] = []
    for piece in _pieces(command, width - len("   \\")):
        if lines and len(f"{lines[-1]} {piece} \\") <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(f"  {piece}" if lines else piece)
    return [*(f"{line} \\" for line in lines[:-1]), lines[-1]]


def _pieces(command: str, width: int) -> Iterable[str]:
    """Splits a command into words, keeping an option with its value if both fit on a line."""
    for piece in _OPTION_OR_WORD.findall(command):
        yield from [piece] if len(piece) <= width else re.findall(_WORD, piece)


def _is_posix() -> bool:
    return sys.platform != "win32" or "MSYSTEM" in os.environ  # Git Bash sets it.


def _quoted_for_windows(word: str) -> str:
    """Quotes for PowerShell. cmd differs only in `$` and `%NAME%`, and runs nothing in it."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return _LIVE_IN_QUOTES.sub(r"`\g<0>", double_quoted(word))
