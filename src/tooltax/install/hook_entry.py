"""Adds `tooltax hook` to Claude Code's settings, and takes it out again.

What had to be created for it is noted in its `--added`, so that it goes with the hook.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tooltax._util.reading import dig
from tooltax.catalog import Json
from tooltax.install.config_text import CannotEdit, ConfigText, to_source
from tooltax.install.scope_files import ScopeFiles

_GROUPS = ("hooks", "PostToolUse")
_OWN_COMMAND = re.compile(r"\btooltax(\.exe)?'? hook\b")
_MATCHER = "^({})"
_NEW_FILE = "{}\n"


def hook_settings(files: ScopeFiles) -> ConfigText | None:
    """Return the scope's settings that take the hook, if the client has such hooks."""
    templates = files.profile.hook_files
    path, users = (files.machine.locate(templates.get(at, "")) for at in (files.scope, "user"))
    # In the home folder, the user's settings are also at the project's path.
    return files.text(path) if path and (files.scope == "user" or path != users) else None


def is_own_hook(group: Any) -> bool:
    return bool(_OWN_COMMAND.search(_command(group)))


def hooked_prefixes(groups: Any) -> list[str]:
    """Return the starts of the tool names that our hook among these is called for."""
    own = filter(is_own_hook, groups if isinstance(groups, list) else ())
    return [prefix for group in own for prefix in re.findall(r"[\w-]+", str(group.get("matcher")))]


def with_hook(settings: ConfigText, words: Sequence[str], prefixes: Sequence[str]) -> ConfigText:
    """Return the settings with our hook for just the tools with these prefixes."""
    plain = without_hook(settings)
    if not prefixes:
        return plain
    if not plain.text.strip():
        # An empty file of the user's may be a link, so it is not removed with the hook.
        is_theirs = plain is settings and plain.file.exists()
        plain, depth = ConfigText(plain.file, _NEW_FILE), 0
        added = ["--added", "hooks" if is_theirs else "file"]
    else:
        depth = sum(dig(plain.data, _GROUPS[:end]) is not None for end in (1, 2))
        added = ["--added", _GROUPS[depth]] if depth < len(_GROUPS) else []
    command = shlex.join([Path(words[0]).as_posix(), *words[1:], *added])
    matcher = _MATCHER.format("|".join(prefixes))
    group: Json = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    if group in (dig(settings.data, _GROUPS) or ()):
        return settings
    source = (to_source({_GROUPS[0]: {_GROUPS[1]: [group]}}), to_source({_GROUPS[1]: [group]}))
    hooked = plain.prepend(_GROUPS[:depth], (*source, to_source([group]))[depth][1:-1])
    if hooked_prefixes(dig(hooked.data, _GROUPS)) != list(prefixes):
        raise CannotEdit(f"{settings.file}: `hooks` is not as Claude Code expects it.")
    return hooked


def without_hook(settings: ConfigText) -> ConfigText:
    groups = dig(settings.data, _GROUPS)
    for index, group in enumerate(groups if isinstance(groups, list) else ()):
        if is_own_hook(group):
            added = _command(group).partition(" --added ")[2]
            path = (*_GROUPS, index) if len(group["hooks"]) == 1 else (*_GROUPS, index, "hooks", 0)
            return _without_added(settings.remove(path), added)
    return settings


def _without_added(settings: ConfigText, added: str) -> ConfigText:
    """Remove what was created for the hook, unless the user has since put something there."""
    if added and not dig(settings.data, _GROUPS):
        settings = settings.remove(_GROUPS)
    if added in ("file", "hooks") and not settings.data["hooks"]:
        settings = settings.remove(_GROUPS[:1])
    return ConfigText(settings.file, "") if added == "file" and not settings.data else settings


def _command(group: Any) -> str:
    hooks = dig(group, ("hooks",))
    return str(dig(hooks[0], ("command",))) if hooks and isinstance(hooks, list) else ""
