"""Finding programs, and quoting commands for the user's shell and for Windows."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

_SUFFIXES = ".COM;.EXE;.BAT;.CMD"
_READ_BY_CMD = re.compile(r'[&|<>^%"\r\n]')
_BACKSLASHES_BEFORE_A_QUOTE = re.compile(r'(\\+)(?="|\Z)')
_LINE = "TOOLTAX_COMMAND"
_PLAIN_ON_WINDOWS = re.compile(r"(?!-\w*[.:])[\w./\\:=+-]+")
# What PowerShell reads inside double quotes. It takes typographic quotes for plain ones.
_LIVE_IN_QUOTES = re.compile("[`$\u201c-\u201e]")
_WORD = r"""(?:'[^']*'|"[^"]*"|\S)+"""
_OPTION_OR_WORD = re.compile(rf"(?:--?\w[\w-]* (?!-))?{_WORD}")


class Start(NamedTuple):
    program: str
    args: list[str]
    env: dict[str, str]


def find_program(name: str, path: str | None = None) -> str | None:
    """Find a program on the PATH. Unlike `shutil.which`, it skips Windows' current folder."""
    if sys.platform != "win32":
        return shutil.which(name, path=path)
    suffixes = tuple(filter(None, os.environ.get("PATHEXT", _SUFFIXES).lower().split(";")))
    # Beside `npx.cmd` lies an `npx` that is for a POSIX shell.
    names = [name] if name.lower().endswith(suffixes) else [name + end for end in suffixes]
    listed = (os.environ.get("PATH", "") if path is None else path).split(";")
    folders = [""] if Path(name).name != name else [part.strip('"') for part in listed if part]
    files = (str(Path(folder, file)) for folder in folders for file in names)
    return next(filter(os.path.isfile, files), None)


def windows_start(
    program: str, args: Sequence[str], env: Mapping[str, str], folder: str | None
) -> Start:
    """Prepare a start on Windows, finding the program on its own PATH or in its own folder."""
    env = {name.upper(): value for name, value in env.items()}
    is_bare = Path(program).name == program
    found = find_program(program, env.get("PATH")) if is_bare else None
    if not found and (Path(program).suffix or not is_bare):
        file = Path(folder or "", program).absolute()
        # Windows says why one that has no program's suffix cannot be run.
        found = find_program(str(file)) or (str(file) if file.is_file() else None)
    if not found:
        raise FileNotFoundError(program)
    words = [found, *args]
    if not (found.lower().endswith((".cmd", ".bat")) and any(map(_READ_BY_CMD.search, words))):
        return Start(found, [*args], env)
    # cmd runs such a file, and would end the command at the `&` of a URL. Python cannot be made
    # to quote for it, but a variable's value is taken as it is, and is not expanded again.
    if any("\n" in word or "\r" in word for word in args):
        raise ValueError("a batch file takes no line break in an argument")
    line = " ".join(map(double_quoted, words))
    shell = os.environ.get("COMSPEC", r"C:\Windows\System32\cmd.exe")
    return Start(shell, ["/d", "/v:off", "/c", f"%{_LINE}%"], env | {_LINE: line})


def double_quoted(word: str) -> str:
    """Quote an argument of a Windows program, so that cmd too sees all of it as quoted."""
    return '"' + _BACKSLASHES_BEFORE_A_QUOTE.sub(r"\1\1", word).replace('"', '""') + '"'


def quoted(*words: str) -> str:
    return " ".join(map(shlex.quote if _is_posix() else _quoted_for_windows, words))


def folded(command: str, width: int) -> list[str]:
    """Break a command into lines, except on Windows, whose shells continue lines differently."""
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
    """Split a command into words, keeping an option with its value if both fit on a line."""
    for piece in _OPTION_OR_WORD.findall(command):
        yield from [piece] if len(piece) <= width else re.findall(_WORD, piece)


def _is_posix() -> bool:
    return sys.platform != "win32" or "MSYSTEM" in os.environ  # Git Bash sets it.


def _quoted_for_windows(word: str) -> str:
    """Quote for PowerShell. cmd differs only in `$` and `%NAME%`, and runs nothing in it."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return _LIVE_IN_QUOTES.sub(r"`\g<0>", double_quoted(word))
