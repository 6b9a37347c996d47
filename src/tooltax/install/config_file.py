"""A client's config as it was read, and whether it may be replaced."""

import codecs
import json
import os
import stat
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from tooltax._util.programs import find_program
from tooltax._util.reading import decode, read_bytes
from tooltax.errors import TooltaxError


@dataclass(frozen=True)
class SeenFile:
    path: Path
    content: bytes | None = field(repr=False)
    """None if there was no such file."""

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, read_bytes(path) if path.is_file() else None)

    @property
    def text(self) -> str:
        return decode(self.content or b"", str(self.path))

    def encoded(self, text: str) -> bytes:
        """Encodes text as this file is encoded, with its byte-order mark if it has one."""
        content = self.content or b""
        if content.startswith(codecs.BOM_UTF16_BE):  # "utf-16" writes this machine's byte order.
            return f"\ufeff{text}".encode("utf-16-be")
        return text.encode(json.detect_encoding(content))

    def require_unchanged(self) -> None:
        if self.read(self.path).content != self.content:
            raise TooltaxError(
                f"{self.path} has changed since it was read, and was left as it is. "
                "Close the client, and run the command again."
            )

    def require_replaceable(self) -> None:
        """A new file takes the old one's place, which its permissions would not prevent."""
        target = Path(os.path.realpath(self.path))
        if self.content is None:
            return
        facts = target.stat()
        writable = all(os.access(each, os.W_OK) for each in (target, target.parent))
        if not (writable and facts.st_mode & stat.S_IWUSR):
            fault = "is read-only, or its folder is. Make it writable first"
        elif facts.st_nlink > 1:
            fault = "has a hard link, which would keep the old content. Use a symbolic link"
        elif sys.platform != "win32" and facts.st_uid != os.geteuid():
            fault = "belongs to another user. Run the command as its owner"
        else:
            return
        raise TooltaxError(f"{self.path}: {fault}.")

    @cached_property
    def seen_by(self) -> tuple[str, ...]:
        """Who besides its owner gets what is written to it: "git", "others"."""
        if self.content is None:
            return ()
        shared = sys.platform != "win32" and self.path.stat().st_mode & 0o044
        return ("git",) * _is_tracked(self.path) + ("others",) * bool(shared)


def _is_tracked(path: Path) -> bool:
    target = Path(os.path.realpath(path))
    if not any(os.path.lexists(folder / ".git") for folder in target.parents):
        return False
    if not (git := find_program("git")):
        return True  # It is in a repository, and there is no telling.
    # A repository's own settings could name a program to run.
    command = [git, "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--"]
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    listed = subprocess.run(
        [*command, target.name], cwd=target.parent, env=environ, capture_output=True, check=False
    )
    # Git does not answer in a repository that belongs to another user.
    return bool(listed.stdout) or b"safe.directory" in listed.stderr
