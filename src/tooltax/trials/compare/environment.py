"""The servers that tasks run on: examples that start fresh, and others that stay unchanged."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from uuid import uuid4

from tooltax._util.text import compact_json, one_line
from tooltax.catalog import Catalog, Command, Json, Server, ServerSpec, Tool
from tooltax.errors import TooltaxError
from tooltax.examples import CLOSE_STATE, NAMES, OPEN_STATE, STATE_KEY
from tooltax.policy import Policy
from tooltax.runtime import Backend, Caller, DryRunBackend, NoResult, Pool, Toolbox
from tooltax.sources import LoadedSources, example_spec
from tooltax.surface import NativeCall
from tooltax.trials.runs import KEPT_CHARACTERS, Run, RunError, result_text
from tooltax.trials.tasks import Step, Task, matches


def example_of(member: Server | ServerSpec) -> str | None:
    """Name the bundled example that this server is, if it is one."""
    if isinstance(member, ServerSpec):
        for name in NAMES:
            if member.launch == example_spec(f"example:{name}").launch:
                return name
    return None


class _TaskAuthor(Caller):
    """The task file's author, who has agreed to its steps by writing them."""

    async def confirm(self, tool: Tool, arguments: Json) -> bool:
        return True


class _TrialBackend(DryRunBackend):
    """Sends an example's calls to the run's own state, and withholds those to a saved list."""

    def __init__(self, environment: "TaskEnvironment", may_write: Callable[[Tool], bool]) -> None:
        super().__init__(environment.pool, may_write)
        self._environment = environment

    def validates(self, server: str) -> bool:
        """Have the host check arguments, so that an invalid call counts as rejected."""
        return False

    async def send(self, call: NativeCall, caller: Caller) -> Json:
        tool, environment = call.tool, self._environment
        if tool.server not in environment.pool.live:
            raise NoResult("withheld", "Done.")
        if tool.server in environment.examples:
            return await environment.call_example(
                tool.server, tool.name, call.arguments, caller.conversation
            )
        return await super().send(call, caller)


class TaskEnvironment:
    """The servers of one version. Each conversation gets its own state in the examples."""

    def __init__(self, members: Sequence[Server | ServerSpec], timeout: float) -> None:
        self.examples = {member.name: name for member in members if (name := example_of(member))}
        """The example behind each server that is one."""
        self.pool = Pool(map(_isolated, members), timeout=timeout)
        self._states: dict[Hashable, str] = {}
        everything = Policy(access="read-write", mode="static")
        self._toolbox = Toolbox(self.backend(may_write=lambda _: True), everything)

    @property
    def catalog(self) -> Catalog:
        return self.pool.catalog

    def backend(self, may_write: Callable[[Tool], bool]) -> Backend:
        return _TrialBackend(self, may_write)

    async def open(self) -> None:
        catalog = await self.pool.start_all()
        if any(server.status != "ok" for server in catalog.servers) or not len(catalog):
            reasons = "".join(f"\n  {line}" for line in LoadedSources(catalog).problems())
            raise TooltaxError(f"A comparison needs every server, and some tools.{reasons}")

    async def listed_again(self) -> Catalog:
        """Ask each server for its tools, since one may change them without a notification."""
        names = (server.name for server in self.catalog.servers)
        listed = await asyncio.gather(*map(self.pool.list_again, names))
        return self.admitted(Catalog(tuple(listed)))

    def admitted(self, catalog: Catalog | None = None) -> Catalog:
        """Return the tools without those that the user's client has switched off."""
        filters = self.pool.filters
        return Catalog.of(
            tool
            for tool in (self.catalog if catalog is None else catalog)
            if tool.server not in filters or filters[tool.server].admits(tool.name)
        )

    def is_real(self, key: str) -> bool:
        """Say whether the tool is on a live server that is no example."""
        tool = self.catalog.get(key)
        return tool is not None and tool.server in self.pool.live.keys() - self.examples.keys()

    @asynccontextmanager
    async def fresh(self, task: Task, conversation: Hashable) -> AsyncIterator[None]:
        """Give a conversation fresh examples and the task's `setup`, and then its `reset`."""
        self._states[conversation] = uuid4().hex
        await self._call_each_example(OPEN_STATE, conversation)
        try:
            for step in task.setup:
                await self._require(step, "setup", conversation)
            yield
        finally:
            for step in task.reset:
                await self._require(step, "reset", conversation)
            await self._call_each_example(CLOSE_STATE, conversation)
            del self._states[conversation]

    async def state_error(self, task: Task, run: Run, conversation: Hashable) -> str | None:
        """Name the check that failed, but not what it found, which reports leave out."""
        for check in task.checks:
            result = await self._call(check.call, conversation)
            run.state.append(one_line(result_text(result), KEPT_CHARACTERS))
            if not _shows(result, check.expect):
                return f"{check.call.tool} did not show {compact_json(check.expect)}"
        return None

    async def call_example(
        self, server: str, tool: str, arguments: Json, conversation: Hashable
    ) -> Json:
        meta = {STATE_KEY: self._states[conversation]}
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        return await self.pool.request(server, "tools/call", params, self.pool.client)

    async def _require(self, step: Step, which: str, conversation: Hashable) -> None:
        result = await self._call(step, conversation)
        if result.get("isError"):
            message = one_line(result_text(result), 300)
            raise TooltaxError(f"The {which} step {step.tool} failed: {message}")

    async def _call(self, step: Step, conversation: Hashable) -> Json:
        result = await self._toolbox.call(step.tool, step.arguments, _TaskAuthor(conversation))
        for server in self.catalog.servers:
            if server.error:
                raise RunError("error", f"the server {server.name} is down: {server.error}")
        return result

    async def _call_each_example(self, tool: str, conversation: Hashable) -> None:
        try:
            for server in self.examples:
                await self.call_example(server, tool, {}, conversation)
        except NoResult as failure:
            raise RunError("error", str(failure)) from None


def _isolated(member: Server | ServerSpec) -> Server | ServerSpec:
    if not (name := example_of(member)):
        return member
    assert isinstance(member, ServerSpec) and isinstance(member.launch, Command)
    # The order book's writes are what its tasks are about, and here they harm nothing.
    env = {"ORDERS_ACCESS": "read-write", **member.launch.env}
    launch = replace(member.launch, args=("-m", "tooltax.examples.isolated_state", name), env=env)
    return replace(member, launch=launch)


def _shows(result: Json, expect: object) -> bool:
    """Match a result's text against expected text, and its data against anything else."""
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
