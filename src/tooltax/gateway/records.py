"""What the gateway keeps of its calls: the usage log, and lessons for the index."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from tooltax.runtime import CallEvent, Event, Toolbox, logging_to
from tooltax.search import Lessons
from tooltax.sessions import UsageLog, prune_logs


@contextmanager
def logging_usage(toolbox: Toolbox) -> Iterator[None]:
    prune_logs()
    with closing(UsageLog()) as log:
        write = logging_to(log)
        toolbox.listeners.append(write)
        yield
        toolbox.listeners.remove(write)


def learn_from_use(toolbox: Toolbox) -> None:
    lessons = Lessons(server.name for server in toolbox.backend.catalog.servers)

    def learn(event: Event) -> None:
        match event:
            case CallEvent(outcome="ok", query=str(query), offered_as=str(key)):
                if not key.endswith(query.strip()):  # A name, or nothing, teaches nothing.
                    lessons.add(query, key)
                    toolbox.learn([(query, key)])

    toolbox.learn(lessons.load())
    toolbox.listeners.append(learn)
