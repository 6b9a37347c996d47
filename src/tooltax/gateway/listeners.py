"""What the gateway stores of its calls: the usage log and, if the policy says so, searches."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from tooltax.catalog import ToolCall
from tooltax.connect import mask_keys, redactor_for
from tooltax.runtime import Event, Pool, Toolbox, logging_to
from tooltax.search import LearnedQueries
from tooltax.sessions import UsageLog, prune_logs


@contextmanager
def logging_usage(toolbox: Toolbox) -> Iterator[None]:
    prune_logs()
    with closing(UsageLog()) as log:
        write = logging_to(log)
        toolbox.listeners.append(write)
        yield
        toolbox.listeners.remove(write)


def learn_from_searches(toolbox: Toolbox, pool: Pool) -> None:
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
