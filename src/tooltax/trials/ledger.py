"""An experiment's folder: its settings, and each run as it ends."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tooltax._util.jsonl import Journal, read_journal
from tooltax._util.locking import exclusive
from tooltax._util.reading import read_stored
from tooltax._util.redaction import Redactor
from tooltax._util.text import compact_json, one_line
from tooltax._util.writing import write_atomically
from tooltax.catalog import Json
from tooltax.errors import TooltaxError
from tooltax.trials.records import Run

FORMAT = 1
SETTINGS, RUNS, APART = "settings.json", "runs.jsonl", "apart.jsonl"

_DIGESTS = ("tools", "questions", "tasks", "policies")
_IN_USE = "another experiment is running in it. Wait for it, or give -o another folder."
_FOREIGN_FIELDS = ("calls", "discovery", "answer", "state", "detail")


class Ledger:
    """Scored runs go to `RUNS`; warm-up, calibration, drafting and reruns to `APART`."""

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
        """The settings of the experiment that is being resumed; None if no run of it is done."""
        if not any(run.purpose == "run" and self.done(run.id) for run in self.latest.values()):
            return None
        path = self.folder / SETTINGS
        stored = read_stored(path, FORMAT) if path.exists() else None
        if stored is None:
            raise TooltaxError(f"{self.folder}: has runs without {SETTINGS}. Give -o a new folder.")
        return stored

    def compare_settings(self, settings: Json) -> None:
        """Refuses to mix runs that were made under different settings."""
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
