"""A host: tools, a model, and the conversations between them."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any, Literal, NamedTuple, Self, TypeVar

from tooltax.catalog import Json
from tooltax.connect import new_loop
from tooltax.cost import characters
from tooltax.errors import TooltaxError
from tooltax.hosts.backends import Tools, backend_of, default_policy, policy_with
from tooltax.hosts.conversation import AsyncConversation, Conversation
from tooltax.hosts.executor import Confirm
from tooltax.hosts.initial_tools import InitialTools
from tooltax.hosts.prefetch import are_few
from tooltax.hosts.provider_tools import ProviderTools
from tooltax.hosts.ways import CacheTtl, Way, choose_settings
from tooltax.policy import Access, Policy
from tooltax.providers import Api
from tooltax.results import ResultsSetting
from tooltax.runtime import Toolbox, logging_to
from tooltax.sessions import UsageLog
from tooltax.sources import LoadedSources

T = TypeVar("T")

_logger = logging.getLogger(__name__)


class _Opened(NamedTuple):
    tools: ProviderTools
    initial: InitialTools


class _Host:
    def __init__(
        self,
        *tools: Tools,
        model: str | None = None,
        api: str | None = None,
        way: Way | None = None,
        policy: Policy | str | os.PathLike[str] | None = None,
        access: Access | None = None,
        eager: Iterable[str] = (),
        prefetch: bool | Literal["signatures"] = True,
        confirm: Confirm | None = None,
        cache_ttl: CacheTtl = "5m",
        saved: str | os.PathLike[str] | None = None,
        log_usage: bool = False,
        results: ResultsSetting | None = None,
    ) -> None:
        """Set up a host. It starts its servers when it is entered.

        `tools` are sources, functions and (definition, function) pairs, or one `Backend`, which
        stays yours to close. Without `access` or a policy, sources only read, and every function
        may be called.

        `api` and `way` follow from the model. `saved` is a file from `save`, and fixes those, the
        model, `prefetch` and `cache_ttl`.
        `confirm(tool, arguments)` is asked where the policy says so; without it the answer is no.
        `results` is "raw", "compact", or the tokens to which a result is clipped.
        """
        backend = backend_of(tools)
        self._may_list_all = way is None and policy is None and saved is None
        if policy is None:
            policy = default_policy(backend, access)
        policy = policy_with(policy, access, eager, results)
        self._saved = None if saved is None else _restored(Path(saved), model, api, way)
        if self._saved:
            self._settings = self._saved.settings
        else:
            self._settings = choose_settings(policy, model, api, way, prefetch, cache_ttl)
        policy = policy.with_flags(mode=self._settings.strategy.mode)
        self.toolbox = Toolbox(backend, policy, self._settings.target)
        """Finds and calls the tools. Its `listeners` get the events of every conversation."""
        self._owns_backend = backend is not tools[0]
        self._confirm = confirm
        self._log = UsageLog() if log_usage else None
        self._opened: _Opened | None = None

    @property
    def tools(self) -> list[Json]:
        """The `tools` of a first request, in the API's own form. Do not change them."""
        return self._state.initial.tools

    @property
    def instructions(self) -> str:
        """What the servers say of their own use, for a system prompt if you trust them."""
        return self._state.tools.surface("static").instructions

    @property
    def api(self) -> Api:
        return self._settings.api

    @property
    def way(self) -> Way:
        return self._state.initial.settings.way

    def save(self, path: str | os.PathLike[str]) -> None:
        """Store `tools`, so that with `saved=path` a stored conversation outlives an upgrade."""
        self._state.initial.save(Path(path))

    @property
    def _state(self) -> _Opened:
        if self._opened is None:
            form = "async with" if isinstance(self, AsyncHost) else "with"
            raise TooltaxError(f"The host is not open. Use it as `{form} ...(...) as host:`.")
        return self._opened

    async def _open(self) -> None:
        toolbox = self.toolbox
        try:
            await toolbox.backend.discover(wait=True)
            reading = LoadedSources(toolbox.backend.catalog)
            if not any(server.tools or server.status == "ok" for server in reading.catalog.servers):
                raise TooltaxError("\n  ".join(["No server could be read.", *reading.problems()]))
            tools = ProviderTools(toolbox, self._saved.keys if self._saved else {})
            of_model = self._settings.new_dialect().check_model()
            for notice in (*reading.problems(), *toolbox.surface.notices, *of_model):
                _logger.warning("%s", notice)
            if self._may_list_all and _are_few(tools):
                # In static mode, no refusal points the model to a search that it does not have.
                self._settings = self._settings.static()
                toolbox.set_policy(toolbox.surface.policy.with_flags(mode="static"))
            initial = self._saved or InitialTools.of(tools, self._settings)
            if initial.settings.strategy.searches:
                await toolbox.warm(wait=True)
        except BaseException:
            await self._close()
            raise
        if self._log:
            toolbox.listeners.append(logging_to(self._log))
        self._opened = _Opened(tools, initial)

    async def _close(self) -> None:
        self._opened = None
        if self._log:
            self._log.close()
        if self._owns_backend:
            await self.toolbox.close()


class AsyncHost(_Host):
    """A `Host` for asyncio: `async with`, `await chat.ask(...)` and `await chat.receive(...)`."""

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close()

    def conversation(self, messages: Iterable[Json] = ()) -> AsyncConversation:
        """Start a conversation, or go on from stored `messages`."""
        return AsyncConversation(*self._state, messages, self._confirm)


class Host(_Host):
    """Shows a model few tools, and lets it reach them all. Safe to share between threads.

    with Host("mcp.json", model="claude-sonnet-5-5") as host:
        chat = host.conversation()
        chat.ask("Which of my pull requests are failing?")
        while chat.pending:
            chat.receive(client.messages.create(**chat.request(max_tokens=1024)))
        print(chat.text)
    """

    def __enter__(self) -> Self:
        self._closing = asyncio.Event()
        started: Future[asyncio.AbstractEventLoop] = Future()
        self._thread = Thread(target=self._serve, args=[started], name="tooltax", daemon=True)
        self._thread.start()
        self._loop = started.result()
        try:
            self._run(self._open())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._run(self._close())
        finally:
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def conversation(self, messages: Iterable[Json] = ()) -> Conversation:
        """See `AsyncHost.conversation`."""
        return Conversation(*self._state, messages, self._confirm, self._run)

    def _serve(self, started: Future[asyncio.AbstractEventLoop]) -> None:
        # Made here: on Windows, a loop that the main thread makes takes over its signals.
        with asyncio.Runner(loop_factory=new_loop) as runner:
            started.set_result(runner.get_loop())
            runner.run(self._closing.wait())

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise TooltaxError("The host is closed. Use its conversations inside its `with` block.")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the call must not go on unseen.


def _restored(path: Path, model: str | None, api: str | None, way: Way | None) -> InitialTools:
    initial = InitialTools.load(path)
    settings = initial.settings
    for asked, kept in ((model, settings.profile.id), (api, settings.api), (way, settings.way)):
        if asked not in (None, kept):
            raise TooltaxError(f"{path} was saved for {kept}, not {asked}. Save one for each.")
    return initial


def _are_few(tools: ProviderTools) -> bool:
    every = tools.by_name.values()
    return are_few(len(every), characters(map(tools.definition, every)))
