"""The record of each run, and the folder that stores them. Reports are made from these alone."""

from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import PlainValidator, TypeAdapter

from tooltax._util.jsonl import Journal, read_journal
from tooltax._util.reading import read_stored
from tooltax._util.redaction import Redactor
from tooltax._util.text import compact_json, one_line
from tooltax._util.writing import exclusive, write_atomically
from tooltax.catalog import Json, ToolCall, text_result
from tooltax.errors import TooltaxError
from tooltax.hosts import parts_of
from tooltax.providers import text_of
from tooltax.results import READ_RESULT
from tooltax.surface import DESCRIBE_TOOL

Purpose = Literal["run", "rerun", "warm-up", "calibration", "draft", "registry"]
Status = Literal[
    "ok",
    "overflow",  # The provider refused the prompt as too long.
    "truncated",  # The endpoint cut the prompt without saying so.
    "refused",  # The provider refused the request for another reason, such as too many tools.
    "error",  # The provider or a server failed. The run is tried again on resuming.
]
Failure = Literal["discovery", "selection", "arguments", "order", "state"]
Assertion = Literal["passed", "failed", "not checked"]

KEPT_CHARACTERS = 2000
"""How much of a result or an answer is stored."""
NOT_MADE = "not made"

_SENT = ("ok", "error", "withheld", "lost", "unavailable")
_LOOKUPS = (DESCRIBE_TOOL["name"], READ_RESULT["name"])

FORMAT = 1
SETTINGS, RUNS, APART = "settings.json", "runs.jsonl", "apart.jsonl"

_DIGESTS = ("tools", "questions", "tasks", "policies")
_IN_USE = "another experiment is running in it. Wait for it, or give -o another folder."
_FOREIGN_FIELDS = ("calls", "discovery", "answer", "state", "detail")


def was_sent(call: ToolCall) -> bool:
    """Say whether a call got past the checks of name, policy and schema."""
    return call.outcome in _SENT


def is_lookup(call: ToolCall) -> bool:
    """Say whether a call only asked tooltax for a definition, or for more of a result."""
    return call.key is None and call.name in _LOOKUPS and call.outcome != "unknown"


def result_text(result: Json | None) -> str:
    return text_of(parts_of(result, media=False)) if result else ""


def _call_as_json(call: ToolCall) -> Json:
    return {
        "name": call.name,
        "tool": call.key,
        "arguments": call.arguments,
        "outcome": call.outcome or NOT_MADE,
        "seconds": call.seconds,
        "result": result_text(call.result)[:KEPT_CHARACTERS],
    }


def _call_from_json(record: Any) -> ToolCall:
    match record:
        case {
            "name": str(name),
            "tool": str() | None as key,
            "arguments": arguments,
            "outcome": outcome,
            "seconds": float() | int() as seconds,
            "result": str(text),
        }:
            outcome = None if outcome == NOT_MADE else outcome
            result = text_result(text) if text else None
            return ToolCall(
                name, arguments, key=key, outcome=outcome, result=result, seconds=seconds
            )
    raise ValueError("not the record of a call")


@dataclass(frozen=True)
class Discovery:
    """A search or a prefetch, and the keys that it returned."""

    query: str
    found: list[str]
    prefetch: bool = False
    after_calls: int = 0
    """How many of the run's calls came before it."""


@dataclass
class Run:
    """One attempt at a question or task, as it is stored."""

    id: str
    purpose: Purpose = "run"
    condition: str = ""
    """In a sweep, the number of tools."""
    task: str = ""
    kind: str = ""
    repeat: int = 0
    prompt: str = ""
    expected: list[str] = field(default_factory=list)
    status: Status = "ok"
    detail: str = ""
    """Why it failed, or why it could not be scored."""
    passed: bool | None = None
    """None unless the status is "ok"."""
    failure: Failure | None = None
    assertions: dict[str, Assertion] = field(default_factory=dict)
    redundant_calls: int = 0
    registry_size: int = 0
    names_digest: str = ""
    definitions_digest: str = ""
    definition_bytes: int = 0
    """Of `tools` in the first request."""
    discovery: list[Discovery] = field(default_factory=list)
    calls: list[Annotated[ToolCall, PlainValidator(_call_from_json)]] = field(default_factory=list)
    answer: str = ""
    state: list[str] = field(default_factory=list)
    """What the task's checks read."""
    finished: bool = False
    """Whether the model ended with an answer, within the cap on turns."""
    turns: int = 0
    initial_input_tokens: int | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """Dollars; None for a model without a price."""
    provider_seconds: float = 0.0
    tool_seconds: float = 0.0
    """Searches and native calls."""
    total_seconds: float = 0.0
    """End to end, without `waited_seconds`."""
    waited_seconds: float = 0.0
    """In attempts that failed, and in backing off after them."""

    @property
    def attempts(self) -> list[ToolCall]:
        """The calls that are scored: no lookup, and none that was sent back for its check code."""
        return [call for call in self.calls if call.outcome != "unchecked" and not is_lookup(call)]

    @property
    def sent(self) -> list[ToolCall]:
        return list(filter(was_sent, self.attempts))

    def as_json(self) -> Json:
        return asdict(replace(self, calls=[])) | {"calls": list(map(_call_as_json, self.calls))}

    @staticmethod
    def from_json(record: Json) -> "Run":
        """Read a stored run, ignoring unknown fields. Raises `ValueError`."""
        return _RUN.validate_python(record)


_RUN = TypeAdapter(Run)


class RunError(Exception):
    """The run cannot be scored. The experiment goes on."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class RunStore:
    """An experiment's folder, which holds its settings and gets each run as it ends.

    Scored runs go to `RUNS`. Warm-up, calibration, drafting and reruns go to `APART`.
    """

    def __init__(self, folder: Path, redactor: Redactor, *, read_only: bool = False) -> None:
        if folder.exists() and not folder.is_dir():
            raise TooltaxError(f"{folder}: is a file. Give -o a folder.")
        self.folder = folder
        self.latest: dict[str, Run] = {}
        """By id. A run that ended in an error gives way to its next attempt."""
        self.spent = 0.0
        self._redactor = redactor
        self._journals = {
            name: Journal(folder / name, version=FORMAT, vital=True) for name in (RUNS, APART)
        }
        with ExitStack() as opened:
            if not read_only:
                opened.enter_context(exclusive(folder / ".lock", wait=0.5, when_held=_IN_USE))
            for journal in self._journals.values():
                opened.callback(journal.close)
                self._load(journal.path)
            self._opened = opened.pop_all()

    @cached_property
    def earlier(self) -> Json | None:
        """Return the settings of the experiment being resumed, or None if it has no run yet."""
        if not any(map(self.scored, self.latest)):
            return None
        path = self.folder / SETTINGS
        stored = read_stored(path, FORMAT) if path.exists() else None
        if stored is None:
            raise TooltaxError(f"{self.folder}: has runs without {SETTINGS}. Give -o a new folder.")
        return stored

    def compare_settings(self, settings: Json) -> None:
        """Refuse to mix runs that were made under different settings."""
        if (stored := self.earlier) is None:
            return
        if stored.get("command") != settings["command"]:
            raise TooltaxError(
                f"{self.folder}: holds another command's runs. Give -o a new folder."
            )
        changes = [
            f"the {name} have changed"
            if name in _DIGESTS
            else f"{name} was {_brief(stored.get(name))}, and is {_brief(value)}"
            for name, value in settings.items()
            if compact_json(stored.get(name)) != compact_json(value)
        ]
        if changes:
            raise TooltaxError(
                f"{self.folder}: cannot be resumed, since the settings differ: "
                f"{'; '.join(changes)}. Give -o a new folder, or the earlier settings."
            )

    def save_settings(self, settings: Json) -> None:
        text = compact_json({"format": FORMAT, **settings})
        write_atomically(self.folder / SETTINGS, text + "\n", private=True)

    def done(self, run_id: str) -> bool:
        return run_id in self.latest and self.latest[run_id].status != "error"

    def scored(self, run_id: str) -> bool:
        """Say whether a run is done and counts in the figures, as a warm-up does not."""
        return self.done(run_id) and self.latest[run_id].purpose == "run"

    def add(self, run: Run) -> None:
        record = run.as_json()
        record |= self._redactor.scrub({name: record[name] for name in _FOREIGN_FIELDS})
        self._journals[RUNS if run.purpose == "run" else APART].append(record)
        self._keep(Run.from_json(record))

    def close(self) -> None:
        self._opened.close()

    def _keep(self, run: Run) -> None:
        self.latest[run.id] = run
        self.spent += run.cost or 0.0

    def _load(self, path: Path) -> None:
        if not path.exists():
            return
        for record in filter(None, read_journal(path, version=FORMAT)):
            try:
                self._keep(Run.from_json(record))
            except ValueError:
                raise TooltaxError(f"{path}: is not a run record. Give -o a new folder.") from None


def _brief(value: object) -> str:
    return one_line(compact_json(value), 50)
