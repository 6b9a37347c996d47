"""Brief mode in a relay: which tools are shortened, and what the model has had of each."""

from collections.abc import Mapping

from tooltax.catalog import Json, text_result
from tooltax.results import Display
from tooltax.surface import (
    brief_definitions,
    definition_text,
    described,
    with_definition,
    without_code,
)


class BriefTools:
    """Outlives a change of the list, so that a tool that was once shown whole stays whole."""

    def __init__(self, used: set[str]) -> None:
        self.short: dict[str, Json] = {}
        """The brief definitions of the current list, by name."""
        self._whole = used
        self._definitions: dict[str, Json] = {}
        self._shown_short: set[str] = set()
        self._handed_over: set[str] = set()

    def choose(self, definitions: list[Json], whole: set[str], reads: Mapping[str, bool]) -> None:
        """Take a new list, of which `whole` names the tools that the policy keeps whole."""
        old, self._definitions = self._definitions, {tool["name"]: tool for tool in definitions}
        self._handed_over -= {name for name in old if old[name] != self._definitions.get(name)}
        self.short = brief_definitions(
            definitions, whole=whole | self._whole, reads=lambda tool: reads[tool["name"]]
        )

    def list_short(self, name: str) -> Json | None:
        """Return the brief definition, if there is one, and note which form the client now has."""
        if name in self.short:
            self._shown_short.add(name)
        else:
            self._whole.add(name)
            self._shown_short.discard(name)
        return self.short.get(name)

    def shortens(self, name: str) -> bool:
        return name in self._definitions and (name in self.short or name in self._shown_short)

    def definition(self, name: str) -> Json:
        return self._definitions[name]

    def describe(self, asked: object) -> Json:
        """Answer `describe_tool`. A model may give the name with its client's prefix."""
        given = asked if isinstance(asked, str) else ""
        names = [
            name
            for name in self._definitions
            if given.endswith(name) and not given.removesuffix(name)[-1:].isalnum()
        ]
        if not names:
            message = f"No tool named {str(asked)[:200]!r} is available. Give a listed tool's name."
            return text_result(message, is_error=True)
        name = max(names, key=len)
        return described(self._definitions[name], shortened=self.shortens(name))

    def take_code(self, name: str, arguments: Json) -> tuple[Json, bool]:
        """Return the arguments without the code, and whether the model has the definition."""
        if name not in self._definitions:
            return arguments, True
        shortened = self.shortens(name)
        rest, checked = without_code(self._definitions[name], arguments, shortened=shortened)
        return rest, checked or not shortened

    def annotate(self, name: str, reply: Json, display: Display, *, checked: bool) -> Json:
        """Add the whole definition to a reply that is an error, or the first without the code."""
        if not self.shortens(name):
            return reply
        definition, result, error = self._definitions[name], reply.get("result"), reply.get("error")
        if isinstance(error, dict):
            message = f"{error.get('message', '')}\n\n{definition_text(definition)}"
            return reply | {"error": error | {"message": message}}
        is_due = not checked and name not in self._handed_over
        if not (isinstance(result, dict) and (is_due or result.get("isError"))):
            return reply
        self._handed_over.add(name)
        return reply | {"result": with_definition(result, definition, display)}
