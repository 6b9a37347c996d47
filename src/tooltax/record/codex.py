"""Sends Codex's requests to the recorder. It takes its address from a setting, not a variable."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from tooltax._util.reading import parse_toml, read_text
from tooltax.errors import TooltaxError

VARIABLE = "OPENAI_BASE_URL"

_SETTING = "openai_base_url"


def own_base_url(environment: Mapping[str, str]) -> str:
    """Return the address in Codex's settings, or else the variable's."""
    path = Path(environment.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    settings = parse_toml(read_text(path), str(path)) if path.is_file() else {}
    if settings.get("model_provider", "openai") != "openai":
        raise TooltaxError(
            f"{path} sets model_provider, so Codex would bypass the recorder. "
            "`tooltax profile --client codex` reads its own history."
        )
    return str(settings.get(_SETTING) or environment.get(VARIABLE, ""))


def with_base_url(command: Sequence[str], url: str) -> list[str]:
    """Add the setting beside the command's others, as a subcommand's replace those before it."""
    options = command[: command.index("--")] if "--" in command else command
    places = [place for place, word in enumerate(options) if word.startswith(("-c", "--config"))]
    place = max([1, *places])
    return [*command[:place], "-c", f"{_SETTING}={url}", *command[place:]]
