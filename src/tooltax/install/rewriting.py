"""A config's text with the gateway, and without. Each result is parsed and checked before use."""

import copy
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from os.path import commonprefix
from pathlib import Path
from typing import Any, Self

from tooltax._util.documents import dig, parse_document
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.install import json_edits, toml_edits


@dataclass(frozen=True)
class Table:
    """The entries in one config's text."""

    file: Path
    root: tuple[str, ...]
    text: str = field(repr=False)

    @cached_property
    def document(self) -> Json:
        document: Json = parse_document(self.text, str(self.file))
        return document

    @property
    def entries(self) -> Json:
        entries = dig(self.document, self.root)
        return entries if isinstance(entries, dict) else {}

    def fronted(self, moved: Sequence[str], name: str, gateway: Json) -> Self:
        """With the gateway's entry in place of those that move."""
        edits, text = self._edits, self.text
        for other in moved[1:]:
            text = edits.remove(text, (*self.root, other))
        written = edits.render(text, (*self.root, name), gateway)
        text = edits.put(text, (*self.root, moved[0]), [written])
        return self._checked(text, self._expected(moved, {name: gateway}))

    def restored(self, name: str | None, entries: Json, before: str, after: str) -> Self:
        """With these entries in place of the gateway, if there is one.

        `before` and `after` are the texts on either side of the install, and give the layout.
        """
        expected = self._expected([name] if name else [], entries)
        model = replace(self, text=self._model(entries, before, after))
        with suppress(TooltaxError):
            return self._checked(_undone(self.text, after, model.text), expected)
        with suppress(TooltaxError):
            return self._checked(self._spliced(name, entries, model), expected)
        return self._checked(self._spliced(name, entries, None), expected)

    @property
    def _edits(self) -> Any:
        return toml_edits if self.file.suffix.lower() == ".toml" else json_edits

    def _model(self, entries: Json, before: str, after: str) -> str:
        """The text before the install, with the moved entries as they are now."""
        try:
            old, left = (replace(self, text=text).entries for text in (before, after))
            text = before
            for name, raw in entries.items():
                if old.get(name) != raw:
                    text = self._edits.assign(text, (*self.root, name), raw)
            for name in old.keys() - left.keys() - entries.keys():
                text = self._edits.remove(text, (*self.root, name))
        except (TooltaxError, ValueError, AttributeError):
            return ""  # The layout is a courtesy: the entries return without it.
        return text

    def _spliced(self, name: str | None, entries: Json, model: "Table | None") -> str:
        edits, sources = self._edits, []
        for each, raw in entries.items():
            path = (*self.root, each)
            written = edits.source(model.text, path) if model and model.text else None
            try:
                sources.append(written or edits.render(self.text, path, raw))
            except (TypeError, ValueError):
                raise TooltaxError(
                    f"{self.file} cannot hold the entry {each!r}: it has a null."
                ) from None
        if sources:
            return str(edits.put(self.text, (*self.root, name or next(iter(entries))), sources))
        return str(edits.remove(self.text, (*self.root, name))) if name else self.text

    def _expected(self, removed: Sequence[str], added: Json) -> Json:
        document = table = copy.deepcopy(self.document)
        for key in self.root:
            table = table.setdefault(key, {})
            if not isinstance(table, dict):
                raise TooltaxError(f"{self.file}: `{key}` must be an object.")
        for name in removed:
            del table[name]
        table.update(added)
        return document

    def _checked(self, text: str, expected: Json) -> Self:
        result = replace(self, text=text)
        with suppress(TooltaxError):
            # TOML has no trace of a table whose last entry has gone.
            if _canonical(result._expected([], {})) == _canonical(expected):
                return result
        raise TooltaxError(
            f"{self.file}: cannot be edited safely, and was left as it is. Give each server a "
            "name and a table of its own, once."
        )


def _undone(text: str, after: str, before: str) -> str:
    """If the stretch that the install changed is still as it was left, what stood there."""
    if text == after:
        return before
    head = len(commonprefix([after, before]))  # noqa: RUF071
    tail = len(commonprefix([after[head:][::-1], before[head:][::-1]]))  # noqa: RUF071
    changed = after[head : len(after) - tail]
    if not (before and changed) or text.count(changed) != 1:
        return text
    return text.replace(changed, before[head : len(before) - tail])


def _canonical(document: Json) -> str:
    return json.dumps(document, sort_keys=True, default=str)
