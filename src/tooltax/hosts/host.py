"""A host: tools, a model, and the conversations between them."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any, Literal, Self, TypeVar, get_args

from tooltax.catalog import Json
from tooltax.connect import new_loop
from tooltax.errors import TooltaxError
from tooltax.hosts.backends import Tools, backend_of, default_policy
from tooltax.hosts.conversation import AsyncConversation, Conversation
from tooltax.hosts.desk import Desk
from tooltax.hosts.prefix import Prefix
from tooltax.hosts.settings import CacheTtl, Way, choose, require_one_of
from tooltax.hosts.shelf import Shelf
from tooltax.hosts.user import Confirm, User
from tooltax.policy import Access, Policy
from tooltax.providers import Api
from tooltax.runtime import Toolbox, logging_to
from tooltax.sessions import UsageLog
from tooltax.sources import Reading
from tooltax.surface import Target

T = TypeVar("T")

_logger = logging.getLogger(__name__)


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
    ) -> None:
        """`tools` are sources, which are read-only unless `access` or the policy says otherwise,
        and functions or (definition, function) pairs, which may all be called if there is neither.
        Or they are one `Backend`, which stays yours to close.

        `api` and `way` follow from the model. `saved` is a file from `save`, and fixes those, the
        model, `prefetch` and `cache_ttl`.
        `confirm(tool, arguments)` is asked where the policy says so; without it the answer is no.
        """
        backend = backend_of(tools)
        self._may_list_all = way is None and policy is None and saved is None
        if policy is None:
            policy = default_policy(backend, access)
        elif not isinstance(policy, Policy):
            policy = Policy.load(Path(policy))
        if access is not None:
            require_one_of("access", access, get_args(Access))
        self._saved = None if saved is None else _restored(Path(saved), model, api, way)
        if self._saved:
            self._settings = self._saved.settings
        else:
            self._settings = choose(policy, model, api, way, prefetch, cache_ttl)
        static = self._settings.way == "static"
        policy = policy.with_flags(access=access, mode="static" if static else "progressive")
        more = (eager,) if isinstance(eager, str) else eager
        policy = replace(policy, eager=(*policy.eager, *more))
        self.toolbox = Toolbox(backend, policy, Target(self._settings.api))
        """Finds and calls the tools. Its `listeners` hear of every conversation's calls."""
        self._owns_backend = backend is not tools[0]
        self._confirm = confirm
        self._log = UsageLog() if log_usage else None
        self._opened: Desk | None = None

    @property
    def tools(self) -> list[Json]:
        """The `tools` of a first request, in the API's own form. Do not change them."""
        return self._desk.prefix.tools

    @property
    def instructions(self) -> str:
        """What the servers say of their own use, for a system prompt if you trust them."""
        return self._desk.shelf.surface("static").instructions

    @property
    def api(self) -> Api:
        return self._settings.api

    @property
    def way(self) -> Way:
        return self._desk.settings.way

    def save(self, path: str | os.PathLike[str]) -> None:
        """Keeps `tools`, so that with `saved=path` a stored conversation outlives an upgrade."""
        self._desk.prefix.save(Path(path))

    @property
    def _desk(self) -> Desk:
        if self._opened is None:
            form = "async with" if isinstance(self, AsyncHost) else "with"
            raise TooltaxError(f"The host is not open. Use it as `{form} ...(...) as host:`.")
        return self._opened

    async def _open(self) -> None:
        toolbox = self.toolbox
        try:
            await toolbox.backend.discover(wait=True)
            reading = Reading(toolbox.backend.catalog)
            if not any(server.tools or server.status == "ok" for server in reading.catalog.servers):
                raise TooltaxError("\n  ".join(["No server could be read.", *reading.problems()]))
            for notice in (*reading.problems(), *toolbox.surface.notices):
                _logger.warning("%s", notice.replace("--access read-write", 'access="read-write"'))
            shelf = Shelf(toolbox, self._saved.keys if self._saved else {})
            if self._may_list_all and shelf.is_small():
                self._settings = self._settings.static()
                shelf = Shelf(toolbox := self._without_search())
            prefix = self._saved or Prefix.of(shelf, self._settings)
            if prefix.settings.way not in ("static", "provider"):
                await toolbox.warm(wait=True)
        except BaseException:
            await self._close()
            raise
        if self._log:
            toolbox.listeners.append(logging_to(self._log))
        self._opened = Desk(toolbox, shelf, prefix)

    def _without_search(self) -> Toolbox:
        """So that no refusal points the model to a search that it does not have."""
        old, surface = self.toolbox, self.toolbox.surface
        self.toolbox = Toolbox(old.backend, replace(surface.policy, mode="static"), surface.target)
        self.toolbox.listeners = old.listeners
        return self.toolbox

    async def _close(self) -> None:
        self._opened = None
        if self._log:
            self._log.close()
        if self._owns_backend:
            await self.toolbox.close()


class AsyncHost(_Host):
    """`Host` for asyncio: `async with`, `await chat.ask(...)` and `await chat.receive(...)`."""

    async def __aenter__(self) -> Self:
        await self._open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close()

    def conversation(self, messages: Iterable[Json] = ()) -> AsyncConversation:
        """A new conversation, or one that goes on from stored `messages`."""
        return AsyncConversation(self._desk, messages, User(self._confirm))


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
        return Conversation(self._desk, messages, User(self._confirm), self._run)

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


def _restored(path: Path, model: str | None, api: str | None, way: Way | None) -> Prefix:
    prefix = Prefix.load(path)
    settings = prefix.settings
    for asked, kept in ((model, settings.profile.id), (api, settings.api), (way, settings.way)):
        if asked not in (None, kept):
            raise TooltaxError(f"{path} was saved for {kept}, not {asked}. Save one for each.")
    return prefix
