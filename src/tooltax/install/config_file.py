"""Reads a client's config, and replaces it only where that is safe."""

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

from tooltax._util.reading import decode, read_bytes
from tooltax._util.shell import find_program
from tooltax._util.writing import write_atomically
from tooltax.errors import TooltaxError


@dataclass(frozen=True)
class FileAsRead:
    """A file with the content that it had when it was read."""

    path: Path
    content: bytes | None = field(repr=False)
    """None if there was no such file."""

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, read_bytes(path) if path.is_file() else None)

    @cached_property
    def text(self) -> str:
        return decode(self.content or b"", str(self.path))

    @cached_property
    def is_tracked(self) -> bool:
        """Says whether git tracks the file."""
        target = Path(os.path.realpath(self.path))
        in_repository = any(os.path.lexists(folder / ".git") for folder in target.parents)
        if self.content is None or not in_repository:
            return False
        if not (git := find_program("git")):
            return True  # There is no telling.
        # A repository's own settings could name a program to run.
        command = [git, "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        listed = subprocess.run(
            [*command, target.name], cwd=target.parent, env=env, capture_output=True, check=False
        )
        # Git does not answer in a repository that belongs to another user.
        return bool(listed.stdout) or b"safe.directory" in listed.stderr

    def require_replaceable(self) -> None:
        """Refuse a file that has changed, or that a new one should not take the place of."""
        if self.read(self.path).content != self.content:
            raise TooltaxError(
                f"{self.path} has changed since it was read, and was left as it is. "
                "Close the client, and run the command again."
            )
        if self.content is None:
            return
        target = Path(os.path.realpath(self.path))
        facts = target.stat()
        writable = all(os.access(path, os.W_OK) for path in (target, target.parent))
        if not (writable and facts.st_mode & stat.S_IWUSR):
            problem = "is read-only, or its folder is. Make it writable first"
        elif facts.st_nlink > 1:
            problem = "has a hard link, which would keep the old content. Use a symbolic link"
        elif sys.platform != "win32" and facts.st_uid != os.geteuid():
            problem = "belongs to another user. Run the command as its owner"
        else:
            return
        raise TooltaxError(f"{self.path}: {problem}.")

    def write(self, text: str, *, private: bool = False) -> None:
        """Replace the file in one step, in the encoding that it has. No text removes it."""
        content = self.content or b""
        if not text:
            self.path.unlink()
        elif content.startswith(codecs.BOM_UTF16_BE):  # "utf-16" has this machine's byte order.
            write_atomically(self.path, f"\ufeff{text}".encode("utf-16-be"), private=private)
        else:
            write_atomically(self.path, text.encode(json.detect_encoding(content)), private=private)
