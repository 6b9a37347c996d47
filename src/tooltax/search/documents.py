"""Extracts the text that the index reads of a tool."""

from functools import lru_cache
from typing import NamedTuple, Self

from tooltax._util.text import first_sentence, name_words
from tooltax.catalog import Catalog, Tool
from tooltax.schema import choices, parameters

_MAX_CHARACTERS = 8_000
_CHOICES_ENCODED = 12


class _Parameter(NamedTuple):
    name: str
    description: str
    choices: list[str]

    def outline(self) -> str:
        values = ", ".join(self.choices[:_CHOICES_ENCODED])
        return f"{self.name}: {first_sentence(self.description)} {values}"


class ToolDocument(NamedTuple):
    """A tool's searchable text, with identifiers split into words."""

    server: str
    name: str
    description: str
    parameters: list[_Parameter]

    @classmethod
    def of(cls, tool: Tool, *, with_server: bool = False) -> Self:
        schema = tool.input_schema
        declared = [
            _Parameter(
                _spelt_out(name),
                str(node.get("description") or "")[:_MAX_CHARACTERS],
                [str(value) for value in choices(node, schema)],
            )
            for name, node in parameters(schema).items()
        ]
        server = _spelt_out(tool.server) if with_server else ""
        return cls(server, _spelt_out(tool.name), tool.description[:_MAX_CHARACTERS], declared)

    @property
    def parameter_names(self) -> str:
        return " ".join(parameter.name for parameter in self.parameters)

    @property
    def parameter_descriptions(self) -> str:
        return " ".join(parameter.description for parameter in self.parameters)

    @property
    def choices(self) -> str:
        values = (value for parameter in self.parameters for value in parameter.choices)
        return " ".join(values)[:_MAX_CHARACTERS]

    @property
    def headline(self) -> str:
        return f"{self.server} {self.name}: {first_sentence(self.description)}".strip()

    @property
    def summary(self) -> str:
        return self.description.strip() or self.name

    def details(self) -> tuple[str, str]:
        """Return the texts encoded beside the headline. Several find more than a long one."""
        outlines = "; ".join(parameter.outline() for parameter in self.parameters)
        return self.summary, f"{self.headline} {outlines}".strip()


def searchable(catalog: Catalog) -> tuple[Tool, ...]:
    """Return one tool for each key, in an order that does not depend on the listing's."""
    holders = {tool.key: tool for tool in reversed(catalog.tools)}
    return tuple(holders[key] for key in sorted(holders))


@lru_cache(maxsize=2**12)
def _spelt_out(name: str) -> str:
    return " ".join(name_words(name))
