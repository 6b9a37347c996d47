"""The folder of one install: its record, its policy and the backup."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tooltax._util.folders import data_folder
from tooltax._util.text import numbered
from tooltax._util.writing import exclusive, write_atomically
from tooltax.catalog import digest
from tooltax.clients import RECORD_NAME, Layer
from tooltax.errors import TooltaxError
from tooltax.install.config_file import SeenFile


def installs_folder() -> Path:
    return data_folder().absolute() / "installs"


@dataclass(frozen=True)
class Store:
    folder: Path

    @classmethod
    def for_layer(cls, client: str, layer: Layer) -> Self:
        mark = digest([os.path.realpath(layer.path), list(layer.root or ())])[:8]
        return cls(installs_folder() / f"{client}-{layer.kind.scope}-{mark}")

    @property
    def record(self) -> Path:
        return self.folder / RECORD_NAME

    @property
    def backup(self) -> Path:
        """The config without the gateway."""
        return self.folder / "config.before"

    @property
    def written(self) -> Path:
        """The config as the install left it, by which later edits are told."""
        return self.folder / "config.after"

    @property
    def approvals(self) -> Path:
        """Settings for the user to copy, which approve the same tools under their new names."""
        return self.folder / "approvals.json"

    def policy_path(self, text: str) -> Path:
        """No policy is overwritten: the old one holds until the config names the new one."""
        files = (SeenFile.read(self.folder / f"{stem}.toml") for stem in numbered("tooltax", "-"))
        return next(file.path for file in files if file.content in (None, text.encode()))

    def keep(self, path: Path, content: str | bytes) -> None:
        """Owner-only, and out of any repository that the folder may be in."""
        if not (ignore := self.folder / ".gitignore").exists():
            write_atomically(ignore, "*\n", private=True)
        write_atomically(path, content, private=True)

    def clear(self) -> None:
        """Removes all that may hold a secret. Policies remain, since they may have been edited."""
        # The record goes last, so that an uninstall that was killed can be run again.
        for path in (self.approvals, self.backup, self.written, self.record):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise TooltaxError(f"{path}: cannot be removed: {error.strerror}.") from error


@contextmanager
def alone() -> Iterator[None]:
    """Keeps other installs from writing."""
    folder = installs_folder()
    try:
        with exclusive(folder / "lock", wait=30, when_held="another install holds it. Try again."):
            yield
    except OSError as error:
        raise TooltaxError(f"{error.filename or folder}: {error.strerror}.") from error
