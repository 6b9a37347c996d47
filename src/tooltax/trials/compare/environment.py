"""The servers that tasks run on: examples that start fresh, and others that stay unchanged."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from uuid import uuid4

from tooltax._util.text import compact_json, one_line
from tooltax.catalog import Catalog, Command, Json, Server, ServerSpec, Tool
from tooltax.errors import TooltaxError
from tooltax.examples import NAMES
from tooltax.examples.world_names import CLOSE_WORLD, OPEN_WORLD, WORLD
from tooltax.policy import Policy
from tooltax.runtime import Caller, NoResult, Pool, Toolbox
from tooltax.sources import Reading, example_spec
from tooltax.surface import NativeCall
from tooltax.trials.runs import Run, RunError, result_text
from tooltax.trials.tasks import Step, Task, matches

_world: ContextVar[str] = ContextVar("world", default="")


def example_of(member: Server | ServerSpec) -> str | None:
    """The bundled example that this is, if it is one."""
    if isinstance(member, ServerSpec):
        for name in NAMES:
            if member.launch == example_spec(f"example:{name}").launch:
                return name
    return None


class _TaskAuthor(Caller):
    """The task file's author, who has agreed to its steps by writing them."""

    async def confirm(self, tool: Tool, arguments: Json) -> bool:
        return True


class TaskEnvironment(Pool):
    def __init__(self, members: Iterable[Server | ServerSpec], timeout: float) -> None:
        members = list(members)
        self.examples = {one.name: name for one in members if (name := example_of(one))}
        """The example behind each server that is one."""
        super().__init__(map(_with_worlds, members), timeout=timeout)
        self._own = Toolbox(self, Policy(access="read-write", mode="static"))

    async def open(self) -> None:
        catalog = await self.start_all()
        if any(server.status != "ok" for server in catalog.servers) or not len(catalog):
            reasons = "".join(f"\n  {line}" for line in Reading(catalog).problems())
            raise TooltaxError(f"A comparison needs every server, and some tools.{reasons}")

    async def listed_again(self) -> Catalog:
        """Asks each server, since one may change its tools without a word."""
        names = (server.name for server in self.catalog.servers)
        listed = await asyncio.gather(*map(self.list_again, names))
        return self.admitted(Catalog(tuple(listed)))

    def admitted(self, catalog: Catalog | None = None) -> Catalog:
        """The registry: without the tools that the user's client has switched off."""
        return Catalog.of(
            tool
            for tool in (self.catalog if catalog is None else catalog)
            if tool.server not in self.filters or self.filters[tool.server].admits(tool.name)
        )

    def is_real(self, key: str) -> bool:
        """Whether the tool is on a live server that is no example."""
        tool = self.catalog.get(key)
        return tool is not None and tool.server in self.live.keys() - self.examples.keys()

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        if call.tool.server not in self.live:  # A saved list.
            raise NoResult("withheld", "Done.")
        if call.tool.server in self.examples:
            return await self._in_world(call.tool.server, call.tool.name, call.arguments)
        return await super().send(call, caller)

    @asynccontextmanager
    async def fresh(self, task: Task) -> AsyncIterator[None]:
        """Fresh examples and the task's `setup`; afterwards its `reset`, even after Ctrl-C."""
        _world.set(uuid4().hex)
        await self._for_examples(OPEN_WORLD)
        try:
            for step in task.setup:
                await self._must(step, "setup")
            yield
        finally:
            for step in task.reset:
                await self._must(step, "reset")
            await self._for_examples(CLOSE_WORLD)

    async def state_error(self, task: Task, run: Run) -> str | None:
        """Says what was expected and not what was found, which reports leave out."""
        for check in task.checks:
            result = await self._call(check.call)
            run.state.append(one_line(result_text(result), 2000))
            if not _shows(result, check.expect):
                return f"{check.call.tool} did not show {compact_json(check.expect)}"
        return None

    async def _must(self, step: Step, which: str) -> None:
        result = await self._call(step)
        if result.get("isError"):
            message = one_line(result_text(result), 300)
            raise TooltaxError(f"The {which} step {step.tool} failed: {message}")

    async def _call(self, step: Step) -> Json:
        result = await self._own.call(step.tool, step.arguments, _TaskAuthor())
        for server in self.catalog.servers:
            if server.error:
                raise RunError("error", f"the server {server.name} is down: {server.error}")
        return result

    async def _for_examples(self, tool: str) -> None:
        try:
            for server in self.examples:
                await self._in_world(server, tool, {})
        except NoResult as failure:
            raise RunError("error", str(failure)) from None

    async def _in_world(self, server: str, tool: str, arguments: Json) -> Json:
        params = {"name": tool, "arguments": arguments, "_meta": {WORLD: _world.get()}}
        return await self.request(server, "tools/call", params, self.client)


def _with_worlds(member: Server | ServerSpec) -> Server | ServerSpec:
    if not (name := example_of(member)):
        return member
    assert isinstance(member, ServerSpec) and isinstance(member.launch, Command)
    # The order book's writes are what its tasks are about, and here they harm nothing.
    env = {"ORDERS_ACCESS": "read-write", **member.launch.env}
    launch = replace(member.launch, args=("-m", "tooltax.examples.worlds", name), env=env)
    return replace(member, launch=launch)


def _shows(result: Json, expect: object) -> bool:
    """Text is compared with the result's text, and anything else with its data."""
    if result.get("isError"):
        return False
    text = result_text(result)
    if isinstance(expect, str):
        return text.strip() == expect.strip()
    data = result.get("structuredContent", text)
    if data is text:
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
    return matches(expect, data)
