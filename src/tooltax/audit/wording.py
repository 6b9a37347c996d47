"""Short phrases for messages, which must read well at 80 columns."""

from collections.abc import Iterable, Set
from itertools import pairwise

from tooltax._util.text import first_few, name_words, one_line, plural
from tooltax.catalog import Tool
from tooltax.providers import OPENAI, Api
from tooltax.schema import DEFINITION_KEYWORDS, Path

_LONGEST_NAME = 64
_LONGEST_QUOTE = 44
_NAMING_KEYWORDS = ("properties", *DEFINITION_KEYWORDS)


def short_name(name: object) -> str:
    return one_line(str(name), _LONGEST_NAME)


def few_names(names: Iterable[object], shown: int = 2) -> str:
    """Join names as `a`, `a and b`, or `a, b and 7 more`."""
    words = list(map(short_name, dict.fromkeys(map(str, names))))
    if 1 < len(words) <= shown:
        return f"{', '.join(words[:-1])} and {words[-1]}"
    return first_few(words, shown)


def in_quotes(text: str) -> str:
    return f'"{one_line(text, _LONGEST_QUOTE)}"'


def and_more(count: int, noun: str) -> str:
    """Say how many cases there are besides the one example that a message gives."""
    return f" (and {plural(count, f'more {noun}')})" if count else ""


def parameter_at(tool: Tool, path: Path) -> str:
    """Name a path inside a tool's input schema, as in `tool.filter.since`."""
    names = [str(name) for step, name in pairwise(path) if step in _NAMING_KEYWORDS]
    return ".".join(map(short_name, [tool.name, *names[-2:]]))


def who_refuses(apis: Set[Api], doubted: bool = False) -> str:
    """Start a sentence with who refuses, as in `Anthropic and OpenAI refuse`."""
    both = OPENAI.issubset(apis)
    labels = ["OpenAI" if both and api in OPENAI else api.label for api in Api if api in apis]
    verb = "may refuse" if doubted else "refuse" if len(set(labels)) > 1 else "refuses"
    return f"{few_names(labels, len(Api))} {verb}"


def prefix_advice(server: str, name: str) -> str:
    prefix = [word for word in name_words(server) if word not in ("mcp", "server", name)][:2]
    example = f", as in {short_name('_'.join([*prefix, *name_words(name)]))}" if prefix else ""
    return f"Put the service or the thing acted on into the name{example}."
