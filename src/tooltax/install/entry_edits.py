"""Puts `tooltax wrap` into an entry's text, and takes it out again.

The entry's own values are moved as they are written, so their variables stay for the client.
"""

import copy
import re
from collections.abc import Sequence
from contextlib import suppress

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.clients import Dialect, Launch, Wrapper
from tooltax.install.config_text import CannotEdit, ConfigText, to_source

EntryPath = tuple[str, ...]

_URL_VARIABLE = "TOOLTAX_URL"
# Anything more in a URL, such as a query or a long or numbered part of a path, may be a secret.
_PLAIN_URL = re.compile(r"https?://[a-z\d.:\[\]-]+(/([a-z_.-]{0,15}|v\d))*")


def wrap_entry(
    config: ConfigText, path: EntryPath, dialect: Dialect, words: Sequence[str]
) -> ConfigText:
    """Start the entry's server through `words`, unless that could not be undone exactly."""
    raw = dig(config.data, path)
    launch = Launch.of(raw)
    table, at = dig(raw, launch.keys), (*path, *launch.keys)
    if table.get(launch.program_key):
        wrapped = _wrap_command(config, at, launch.program_key, table, words)
    else:
        wrapped = _wrap_url(config, at, dialect, table, words)
    if unwrap_entry(wrapped, path, dialect).text != config.text:
        raise CannotEdit(f"{config.file}: the entry {path[-1]!r} could not be restored exactly.")
    return wrapped


def unwrap_entry(config: ConfigText, path: EntryPath, dialect: Dialect) -> ConfigText:
    """Take `wrap` out of the entry, if it is there."""
    raw = dig(config.data, path)
    if not (wrapper := Wrapper.of(raw, dialect)):
        return config
    expected = copy.deepcopy(config.data)
    dig(expected, path[:-1])[path[-1]] = wrapper.original
    launch = Launch.of(raw)
    table, at = dig(raw, launch.keys), (*path, *launch.keys)
    with suppress(CannotEdit):
        if wrapper.is_remote:
            restored = _unwrap_url(config, at, dialect, table, wrapper)
        else:
            restored = _unwrap_command(config, at, launch.program_key, table, wrapper)
        if restored.holds(expected):
            return restored
    # The entry has been rearranged since the install, so it is written anew.
    with suppress(CannotEdit):
        if (rewritten := config.replace(path, to_source(wrapper.original))).holds(expected):
            return rewritten
    raise CannotEdit(f"{config.file}: take `tooltax wrap` out of the entry {path[-1]!r} by hand.")


def _wrap_command(
    config: ConfigText, at: EntryPath, key: str, table: Json, words: Sequence[str]
) -> ConfigText:
    command, args = (*at, key), (*at, "args")
    if isinstance(table[key], list):
        return config.prepend(command, _items([*words, "--"]))
    notes = ["--was", "args"] if table.get("args") == [] else []
    first = f"{_items([*words[1:], *notes, '--'])}, {config.source(command)}"
    if "args" in table:
        return config.prepend(args, first).replace(command, to_source(words[0]))
    return _become_args(config, command, key, words[0], first)


def _unwrap_command(
    config: ConfigText, at: EntryPath, key: str, table: Json, wrapper: Wrapper
) -> ConfigText:
    command, args = (*at, key), (*at, "args")
    if isinstance(table[key], list):
        return _without_first(config, command, wrapper.length)
    program = config.source((*args, wrapper.length - 1))
    if len(table["args"]) == wrapper.length and "args" not in wrapper.values("--was"):
        return config.remove(command).replace(args, program).rename(args, key)
    return _without_first(config, args, wrapper.length).replace(command, program)


def _wrap_url(
    config: ConfigText, at: EntryPath, dialect: Dialect, table: Json, words: Sequence[str]
) -> ConfigText:
    """Move the headers, and a URL that may hold a secret, into the entry's variables."""
    key = next(key for key in dialect.url_keys if table.get(key))
    url, env = (*at, key), (*at, dialect.env_key)
    address, is_plain = config.source(url), _PLAIN_URL.fullmatch(table[key])
    words = [*words, *_url_options(table, key, dialect)]
    if "type" in table:
        config = config.replace((*at, "type"), to_source(dialect.stdio_type))
    if dialect.headers_key in table:
        headers = (*at, dialect.headers_key)
        for name in table[dialect.headers_key]:
            config = config.rename((*headers, name), _header_variable(name))
        config = config.rename(headers, dialect.env_key)
    if not is_plain:
        variable = f"{to_source(_URL_VARIABLE)}{' = ' if config.is_toml else ': '}{address}"
        if dialect.headers_key in table:
            config = config.prepend(env, variable)
        else:
            config = config.insert(url, f"{config.key_source(url, dialect.env_key)}{{{variable}}}")
    last = address if is_plain else _items(["--url-env", _URL_VARIABLE])
    if dialect.command_is_list:
        return config.replace(url, f"[{_items(words)}, {last}]").rename(url, "command")
    return _become_args(config, url, "command", words[0], f"{_items(words[1:])}, {last}")


def _url_options(table: Json, key: str, dialect: Dialect) -> list[str]:
    notes = [key] if key != "url" else []
    if "type" in table:
        notes.append(f"type={table['type']}")
    if table.get(dialect.headers_key) == {}:
        notes.append("headers")
    options = [word for note in notes for word in ("--was", note)]
    for name in table.get(dialect.headers_key, ()):
        options += ["--header-env", f"{name}={_header_variable(name)}"]
    return options


def _unwrap_url(
    config: ConfigText, at: EntryPath, dialect: Dialect, table: Json, wrapper: Wrapper
) -> ConfigText:
    command, env = (*at, "command"), (*at, dialect.env_key)
    is_list = isinstance(table["command"], list)
    holder = command if is_list else (*at, "args")
    if variable := wrapper.option("--url-env"):
        address = config.source((*env, variable))
        config = config.remove((*env, variable))
    else:
        address = config.source((*holder, wrapper.length if is_list else wrapper.length - 1))
    if not is_list:
        config = config.remove(command)
    config = config.replace(holder, address).rename(holder, wrapper.url_key(dialect))
    for name, variable in wrapper.header_variables.items():
        config = config.rename((*env, variable), name)
    if wrapper.header_variables or "headers" in wrapper.values("--was"):
        config = config.rename(env, dialect.headers_key)
    elif dialect.env_key in table:
        config = config.remove(env)
    if wrapper.original_type and "type" in table:
        config = config.replace((*at, "type"), to_source(wrapper.original_type))
    return config


def _become_args(
    config: ConfigText, path: EntryPath, key: str, program: str, items: str
) -> ConfigText:
    """Turn a member into `args` with these items, and put the program before it under `key`."""
    member = config.key_source(path, key) + to_source(program)
    renamed = config.replace(path, f"[{items}]").rename(path, "args")
    return renamed.insert((*path[:-1], "args"), member)


def _without_first(config: ConfigText, path: EntryPath, count: int) -> ConfigText:
    for _ in range(count):
        config = config.remove((*path, 0))
    return config


def _items(words: Sequence[str]) -> str:
    return ", ".join(map(to_source, words))


def _header_variable(header: str) -> str:
    return "TOOLTAX_HEADER_" + re.sub(r"\W", "_", header, flags=re.ASCII).upper()
