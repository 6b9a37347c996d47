"""Running a gateway, from its start to the end of its servers."""

import asyncio
import logging
import signal
import sys
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from tooltax._util.address import listen
from tooltax.catalog import ToolCall
from tooltax.clients import ClientSetup, name_limit
from tooltax.connect import mask_keys, redactor_for
from tooltax.errors import TooltaxError
from tooltax.gateway.http import HttpSettings, serve_http
from tooltax.gateway.server import Gateway
from tooltax.gateway.stdio import serve_stdio
from tooltax.policy import Policy
from tooltax.runtime import Event, Pool, Toolbox, logging_to
from tooltax.search import LearnedQueries
from tooltax.sessions import UsageLog, prune_logs
from tooltax.surface import Target

_SECONDS_TO_COUNT = 1.5  # The SDKs' clients send SIGTERM two seconds after the end of input.

_logger = logging.getLogger(__name__)


async def serve(
    pool: Pool, policy: Policy, http: HttpSettings | None = None, setups: Sequence[ClientSetup] = ()
) -> None:
    """Serve on stdio or over HTTP, until the input ends or a signal says to stop.

    It takes over the process's signals and, on stdio, its standard streams. When it returns, the
    servers have been ended, but a thread may still be encoding tools or waiting for input.
    """
    _log_problems(pool)
    # A client's config may rightly leave no server in one project.
    if not (setups or pool.live or len(pool.catalog)):
        raise TooltaxError("There is nothing to serve: the sources hold no usable server or tool.")
    stop = _stop_on_signals()
    async with Toolbox(pool, policy, _target(setups)) as toolbox:
        gateway = Gateway(toolbox, pool, shared=http is not None)
        with _logging_usage(toolbox):
            if http:
                served = serve_http(gateway, http, listen(http.host, http.port), stop)
                await _until_first(served, gateway.background.run())
            else:
                if policy.learn_from_searches:
                    _learn_from_searches(toolbox, pool)
                await _until_first(serve_stdio(gateway), gateway.background.run(), stop.wait())
                await _until_first(
                    gateway.background.wait_for_hidden_tools(_SECONDS_TO_COUNT), stop.wait()
                )
            gateway.pending_requests.close()
            gateway.background.log_notices()


def _log_problems(pool: Pool) -> None:
    saved = [server for server in pool.catalog.servers if server.name not in pool.live]
    for server in saved:
        for line in filter(None, (server.error, *server.notices)):
            _logger.warning("%s: %s", server.name, line)


def _target(setups: Sequence[ClientSetup]) -> Target:
    """Leave room in tool names for the prefix that an installed gateway's client adds."""
    for setup in setups:
        if any(entry.record for entry in setup.entries):
            return Target(name_limit=name_limit(setup.profile, Target.name_limit))
    return Target()


def _stop_on_signals() -> asyncio.Event:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    if sys.platform == "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    else:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup
                loop.add_signal_handler(number, stop.set)
    return stop


@contextmanager
def _logging_usage(toolbox: Toolbox) -> Iterator[None]:
    prune_logs()
    with closing(UsageLog()) as log:
        write = logging_to(log)
        toolbox.listeners.append(write)
        yield
        toolbox.listeners.remove(write)


def _learn_from_searches(toolbox: Toolbox, pool: Pool) -> None:
    """Teach the index the stored searches, and store each that leads to a successful call."""
    learned = LearnedQueries(server.name for server in pool.catalog.servers)
    redactors = list(map(redactor_for, pool.live.values()))

    def learn(event: Event) -> None:
        match event:
            case ToolCall(outcome="ok", query=str(query), offered_as=str(key)):
                if key.endswith(query.strip()):  # A tool's name teaches nothing.
                    return
                for redactor in redactors:
                    query = redactor.redact(query)
                query = mask_keys(query)
                learned.add(query, key)
                toolbox.learn([(query, key)])

    toolbox.learn(learned.load())
    toolbox.listeners.append(learn)


async def _until_first(*jobs: Coroutine[Any, Any, Any]) -> None:
    """Run jobs until one ends. The rest are not awaited: a read from a terminal cannot be."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    for task in done:
        task.result()
