"""Takes out the gateway that version 0.1 installed in front of all of a scope's servers.

That version moved the entries to a record. Beside it lie the config as it was before the install
and after, from which the entries get their layout and comments back.
"""

import copy
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import tomlkit

from tooltax._util.folders import data_folder
from tooltax._util.reading import dig
from tooltax._util.text import shared_length
from tooltax._util.writing import write_atomically
from tooltax.catalog import Command, Json, ServerSpec
from tooltax.clients import (
    CLIENTS,
    RECORD_NAME,
    InstalledGateway,
    Layer,
    Record,
    Wrapper,
    command_words,
    same_file,
    strings_in,
)
from tooltax.connect import redactor_for
from tooltax.errors import TooltaxError
from tooltax.install.config_file import FileAsRead
from tooltax.install.config_text import CannotEdit, ConfigText, to_source
from tooltax.install.scope_files import ScopeFiles

_BEFORE, _AFTER = "config.before", "config.after"


def installs_folder() -> Path:
    return data_folder().absolute() / "installs"


@dataclass(frozen=True, repr=False)
class OldGateway:
    """An install of version 0.1."""

    layer: Layer
    gateway: InstalledGateway | None
    """None if its entry has been deleted, and only the record is left."""
    folder: Path
    record: Record

    @classmethod
    def find(cls, files: ScopeFiles) -> "OldGateway | None":
        for layer in files.tables:
            if gateway := next(filter(None, map(InstalledGateway.of, layer.entries())), None):
                found = cls(layer, gateway, gateway.record.parent, _read_record(gateway.record))
                found._require_own(files)
                return found
        for path in installs_folder().glob(f"{files.profile.id}-{files.scope}-*/{RECORD_NAME}"):
            with suppress(TooltaxError):
                record = Record.load(path)
                for layer in files.tables:
                    if same_file(record.file, layer.path) and record.root == layer.root:
                        return cls(layer, None, path.parent, record)
        return None

    @cached_property
    def returning(self) -> Json:
        """Returns the record's entries, less those whose names the config has taken since."""
        direct = {entry.name for entry in self.layer.entries() if not InstalledGateway.of(entry)}
        return {name: raw for name, raw in self.record.entries.items() if name not in direct}

    @property
    def superseded(self) -> list[str]:
        """Returns the names whose entries in the config differ from the record's.

        An install that was killed before it deleted the record has already wrapped them.
        """
        dialect, direct = CLIENTS[self.record.client].dialect, {}
        for entry in self.layer.entries():
            wrapper = Wrapper.of(entry.raw, dialect)
            direct[entry.name] = wrapper.original if wrapper else entry.raw
        direct |= self.returning
        return [name for name, raw in self.record.entries.items() if direct[name] != raw]

    @property
    def superseded_path(self) -> Path:
        return self.folder / "superseded.json"

    def restore(self, files: ScopeFiles) -> None:
        """Plan to put the entries back in place of the gateway."""
        config = files.text(self.layer.path)
        expected = table = copy.deepcopy(config.data)
        for key in self._root:
            table = table.setdefault(key, {})
        if self.gateway:
            del table[self.gateway.entry.name]
        table.update(self.returning)
        restored = next((text for text in self._attempts(config) if text.holds(expected)), None)
        if not restored:
            raise CannotEdit(
                f"{config.file}: cannot be edited safely, and was left as it is. Its entries are "
                f"in {self.folder / RECORD_NAME}."
            )
        files.edit(restored)
        if self._must_be_private():
            files.private.add(config.file)

    def delete(self) -> None:
        """Remove all that may hold a secret. The policy remains for the user."""
        record = self.folder / RECORD_NAME
        if self.superseded:
            write_atomically(self.superseded_path, record.read_bytes(), private=True)
        # The record goes last, so that a command that was killed can be run again.
        for name in ("approvals.json", _BEFORE, _AFTER, RECORD_NAME):
            (self.folder / name).unlink(missing_ok=True)

    def _attempts(self, config: ConfigText) -> Iterator[ConfigText]:
        """Yield the config with the install's one change undone, and then entry by entry."""
        before, after = self._before.text, FileAsRead.read(self.folder / _AFTER).text
        head = shared_length(after, before)
        tail = shared_length(after[head:][::-1], before[head:][::-1])
        written, original = after[head : len(after) - tail], before[head : len(before) - tail]
        undone = before if config.text == after else config.text.replace(written, original, 1)
        yield replace(config, text=undone)
        with suppress(CannotEdit):
            yield self._spliced(config)

    def _spliced(self, config: ConfigText) -> ConfigText:
        root = self._root
        sources = [self._source(config, name) for name in self.returning]
        if self.gateway:
            for source in sources:
                config = config.insert(self.gateway.entry.path, source)
            return config.remove(self.gateway.entry.path)
        if config.is_toml:
            return replace(config, text=config.newline.join([config.text, *sources, ""]))
        if dig(config.data, root) is None:
            config = config.prepend(root[:-1], f"{to_source(root[-1])}: {{}}")
        for source in reversed(sources):
            config = config.prepend(root, source)
        return config

    def _source(self, config: ConfigText, name: str) -> str:
        """Write an entry, as it once was written if the user has not changed it in the record."""
        path, raw = (*self._root, name), self.returning[name]
        with suppress(TooltaxError):
            source = self._before.whole_source(path)
            if dig(self._before.data, path) == raw and source.startswith("[") == config.is_toml:
                return source
        if not config.is_toml:
            return f"{to_source(name)}: {to_source(raw)}"
        try:
            table = tomlkit.dumps({path[0]: {name: raw}})
        except (TypeError, ValueError):
            raise TooltaxError(f"{config.file} cannot hold {name!r}: it has a null.") from None
        return table.strip().replace("\n", config.newline)

    @property
    def _root(self) -> tuple[str, ...]:
        return self.layer.root or ()

    @cached_property
    def _before(self) -> ConfigText:
        return ConfigText(self.layer.path, FileAsRead.read(self.folder / _BEFORE).text)

    def _must_be_private(self) -> bool:
        """Say whether others would get to read a secret. If git would, that is an error."""
        secrets = {text for raw in self.returning.values() for text in self._secrets(raw)}
        if not secrets:
            return False
        known = all(json.dumps(text)[1:-1] in self._before.text for text in secrets)
        seen_by = self.record.seen_by if known else ()
        config = FileAsRead.read(self.layer.path)
        if config.is_tracked and "git" not in seen_by:
            raise TooltaxError(
                f"{config.path} is tracked by git, and an entry would put a secret into it. "
                f"Replace the secret by a variable in {self.folder / RECORD_NAME}, or untrack the "
                "file."
            )
        is_shared = sys.platform != "win32" and config.path.stat().st_mode & 0o044
        return bool(is_shared) and "others" not in seen_by

    def _secrets(self, raw: Json) -> Iterator[str]:
        dialect = CLIENTS[self.record.client].dialect
        naming = {dialect.bearer_variable_key, dialect.header_variables_key, dialect.passed_env_key}
        variables = "|".join(dialect.variables.forms) or "(?!)"
        words = tuple(re.sub(variables, "", word) for word in command_words(raw))
        for keys, text in strings_in(raw):
            if keys and naming.isdisjoint(keys):
                literal = re.sub(variables, "", text)
                launch = Command("", words, inherited={keys[-1]: literal})
                if redactor_for(ServerSpec("", launch)).redact(literal) != literal:
                    yield text

    def _require_own(self, files: ScopeFiles) -> None:
        """Refuse another file's record, which must not be emptied into this one."""
        record, path = self.record, self.layer.path
        if record.client != files.profile.id:
            raise TooltaxError(
                f"{path} has the gateway that was installed for {CLIENTS[record.client].title}. "
                f"Use the name {record.client}."
            )
        is_same = same_file(record.file, path) and record.root == self.layer.root
        if not (is_same or (record.scope == files.scope and not record.file.exists())):
            raise TooltaxError(
                f"The gateway's entry in {path} is a copy of the one in {record.file}. "
                "Remove it by hand, or uninstall there."
            )


def _read_record(path: Path) -> Record:
    try:
        return Record.load(path)
    except TooltaxError as error:
        backup = path.with_name(_BEFORE)
        if backup.is_file():
            raise TooltaxError(f"{error} The config before the install is {backup}") from error
        raise TooltaxError(f"{error} Remove the gateway's entry by hand.") from error
