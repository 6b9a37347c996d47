"""Who would get to see a secret, if entries went back into their config."""

import re
from collections.abc import Iterator
from contextlib import suppress

from tooltax.catalog import Command, Json, ServerSpec
from tooltax.clients import Dialect, command_words, strings_in
from tooltax.connect import redactor_for
from tooltax.errors import TooltaxError
from tooltax.install.config_file import SeenFile
from tooltax.install.place import Place
from tooltax.install.rewriting import Table


def new_readers(place: Place, entries: Json) -> set[str]:
    """Of `SeenFile.seen_by`, those who have not had all of these entries' secrets before."""
    secrets = {each for raw in entries.values() for each in _secrets(raw, place.profile.dialect)}
    if not (secrets and place.record):
        return set()
    with suppress(TooltaxError):
        before = Table(place.table.file, place.table.root, SeenFile.read(place.store.backup).text)
        secrets -= {text for _, text in strings_in(before.entries)}
    return set(place.config.seen_by) - set(() if secrets else place.record.seen_by)


def must_be_private(place: Place, entries: Json) -> bool:
    """Whether the config may take these entries back only as an owner-only file."""
    readers = new_readers(place, entries)
    if "git" in readers:
        names = ", ".join(name for name in entries if new_readers(place, {name: entries[name]}))
        raise TooltaxError(
            f"{place.config.path} is tracked by git, and {names} would put a secret into it. "
            f"Replace the secret by a variable in {place.store.record}, or untrack the file."
        )
    return bool(readers)


def _secrets(raw: Json, dialect: Dialect) -> Iterator[str]:
    naming = {dialect.bearer_variable_key, dialect.header_variables_key, dialect.passed_env_key}
    variables = "|".join(dialect.variables.forms) or "(?!)"
    words = tuple(re.sub(variables, "", word) for word in command_words(raw))
    for keys, text in strings_in(raw):
        if keys and naming.isdisjoint(keys):
            literal = re.sub(variables, "", text)
            launch = Command("", words, inherited={keys[-1]: literal})
            if redactor_for(ServerSpec("", launch)).redact(literal) != literal:
                yield text
