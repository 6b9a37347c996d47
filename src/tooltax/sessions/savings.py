"""What `wrap` has saved, by the usage log. The tokens are estimates, made without a tokenizer."""

from dataclasses import dataclass
from typing import Any

from tooltax._util.jsonl import read_journal
from tooltax.sessions.log import log_files


@dataclass
class Saving:
    """The sums for one server in one client, which is "" if `wrap` was not told of it."""

    client: str
    server: str
    sessions: int = 0
    """How often the server was started and used or listed."""
    calls: int = 0
    definitions_before: int = 0
    """The latest tool list as the server sent it. A model gets it in every request."""
    definitions_after: int = 0
    results_before: int = 0
    """Each result once, as the server sent it."""
    results_after: int = 0
    overhead_calls: int = 0
    """The turns that tooltax added: `read_result`, `describe_tool`, and calls it sent back."""
    overhead_tokens: int = 0
    first: float = 0.0
    """The time of the first record, in seconds since the epoch."""
    last: float = 0.0


def read_savings(since: float = 0.0) -> list[Saving]:
    """Sum up the log's records from this time on, for each client and server."""
    savings: dict[tuple[str, str], Saving] = {}
    for path in log_files():
        saving = None
        for record in filter(None, read_journal(path)):
            client, server, time = record.get("client"), record.get("server"), record.get("time")
            if not (isinstance(client, str) and isinstance(server, str)):
                break  # It is the gateway's file.
            if isinstance(time, (int, float)) and time >= since:
                saving = savings.setdefault((client, server), Saving(client, server, first=time))
                saving.last = max(saving.last, time)
                _add(saving, record)
        if saving:
            saving.sessions += 1
    return [savings[label] for label in sorted(savings)]


def _add(saving: Saving, record: dict[str, Any]) -> None:
    def tokens(field: str) -> int:
        number = record.get(field)
        return number if type(number) is int and number > 0 else 0

    if "raw_definitions" in record:
        saving.definitions_before = tokens("raw_definitions")
        saving.definitions_after = tokens("definitions")
    elif "overhead" in record:
        saving.overhead_calls += 1
        saving.overhead_tokens += tokens("result_tokens")
    elif "key" in record:
        saving.calls += 1
        saving.results_before += tokens("raw_tokens")
        saving.results_after += tokens("result_tokens")
