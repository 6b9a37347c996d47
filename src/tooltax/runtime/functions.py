"""The user's own functions as a backend."""

import asyncio
import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

from tooltax.catalog import Catalog, Json, Server, text_result
from tooltax.errors import TooltaxError
from tooltax.runtime.backend import Backend
from tooltax.runtime.caller import Caller
from tooltax.surface import NativeCall

Function = Callable[..., Any]

_RESULT_FIELDS = {"content", "structuredContent", "isError", "_meta"}


class Functions(Backend):
    """Each tool is a function, or a pair of a definition in MCP's form and a function.

    A function alone is described by its name, docstring and type hints, and gets its arguments
    as those types. It may be async; a plain one runs in a thread. It returns text, an MCP result,
    or anything that can be written as JSON. What it raises becomes an error result.
    """

    def __init__(
        self, tools: Iterable[Function | tuple[Json, Function]], server: str = "functions"
    ) -> None:
        definitions: list[Json] = []
        self._runners: dict[str, tuple[Callable[[Json], Any], bool]] = {}
        for tool in tools:
            if isinstance(tool, tuple):
                definition, function = tool
                run: Callable[[Json], Any] = partial(_with_keywords, function)
            else:
                function = tool
                definition, run = _described(function)
            name = definition.get("name", "")
            if name in self._runners:
                raise TooltaxError(f"Two functions are named {name!r}. Rename one.")
            definitions.append(definition)
            self._runners[name] = run, inspect.iscoroutinefunction(function)
        listed = Server.from_definitions(server, definitions)
        if listed.dropped:
            raise TooltaxError(
                f"A function's definition is not in MCP's form: {listed.notices[0]}."
            )
        super().__init__(Catalog((listed,)))

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        run, is_async = self._runners[call.tool.name]
        try:
            value = (
                run(call.arguments) if is_async else await asyncio.to_thread(run, call.arguments)
            )
            return _as_result(await value if inspect.isawaitable(value) else value)
        except Exception as error:
            return text_result(f"{type(error).__name__}: {error}", is_error=True)


def _with_keywords(function: Function, arguments: Json) -> Any:
    return function(**arguments)


def _described(function: Function) -> tuple[Json, Callable[[Json], Any]]:
    from pydantic import PydanticUserError, TypeAdapter  # Slow to load, and only needed here.

    try:
        name = function.__name__
        adapter = TypeAdapter[Any](cast(Any, function))
        schema = adapter.json_schema()
    except (AttributeError, PydanticUserError) as error:
        raise TooltaxError(
            f"No schema can be made from the signature of {function!r}. "
            "Give it as a pair of a definition and the function."
        ) from error
    description = inspect.getdoc(function) or ""
    definition = {"name": name, "description": description, "inputSchema": schema}
    return definition, adapter.validate_python


def _as_result(value: Any) -> Json:
    match value:
        case str():
            return text_result(value)
        case {"content": [{"type": str()}, *_]} if value.keys() <= _RESULT_FIELDS:
            return dict(value)
    from pydantic_core import to_json

    return text_result(to_json(value, fallback=str).decode())
