import json
from contextlib import closing
from pathlib import Path

import pytest

from tooltax._util.redaction import Redactor
from tooltax.errors import TooltaxError
from tooltax.trials.runs import RUNS, Run, RunStore


def opened(folder, **options):
    return closing(RunStore(folder, Redactor(), **options))


def test_a_folder_takes_one_experiment_at_a_time(tmp_path):
    with opened(tmp_path) as first:
        first.add(Run("a"))
        with pytest.raises(TooltaxError, match="another experiment is running"):
            RunStore(tmp_path, Redactor())
        with opened(tmp_path, read_only=True) as estimate:
            assert estimate.done("a")
    with opened(tmp_path) as second:
        assert second.done("a")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_run_that_cannot_be_kept_stops_the_spending(tmp_path):
    with opened(tmp_path) as store:
        (tmp_path / RUNS).symlink_to("/dev/full")
        with pytest.raises(TooltaxError, match="cannot be written: No space left"):
            store.add(Run("a"))


@pytest.mark.parametrize("damage", [{"status": "fine"}, {"cost": "much"}, {"calls": [{}]}])
def test_a_damaged_record_is_refused_and_frees_the_folder(tmp_path, damage):
    (tmp_path / RUNS).write_text(json.dumps({"id": "a"} | damage))
    with pytest.raises(TooltaxError, match="is not a run record"):
        RunStore(tmp_path, Redactor())
    (tmp_path / RUNS).write_text(json.dumps({"id": "a", "from_a_later_release": 1}))
    with opened(tmp_path) as store:
        store.add(Run("b"))
    with opened(tmp_path) as store:
        assert list(store.latest) == ["a", "b"]
