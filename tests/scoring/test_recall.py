import pytest

from tests.support import catalog_of, definition
from tooltax import TooltaxError
from tooltax.scoring import LabelledQuery, RankedQuery, confusions, never_win, score_recall

CATALOG = catalog_of(s=[definition(name) for name in "abcdefg"])


def outcome(expected, ranking, groups=()):
    def keys(names):
        return tuple(f"s__{name}" for name in names)

    return RankedQuery(LabelledQuery("q", keys(expected), tuple(map(keys, groups))), keys(ranking))


def test_the_figures_of_a_worked_example():
    outcomes = [
        outcome("ab", "bcdefa", groups=["a", "b"]),
        outcome("c", "bdefc"),
        outcome("c", "bdefac"),
        outcome("d", ""),
        outcome("", "a"),
    ]
    recall = score_recall(outcomes, CATALOG)
    assert (recall.queries, recall.unscored) == (4, 1)
    assert (recall.hit_at_1.value, recall.hit_at_5.value, recall.steps_at_5.value) == (
        0.25,
        0.5,
        0.5,
    )
    assert recall.mrr.value == pytest.approx((1 + 1 / 5 + 1 / 6) / 4)
    assert [miss.rank for miss in recall.misses] == [None, 6, 5]
    assert recall.confusions == [("s__c", "s__b", 2)]
    assert recall.never_win == ["s__c", "s__d"]
    assert recall.uncovered == ["s__e", "s__f", "s__g"]


def test_one_right_pick_is_a_win_and_the_commonest_confusion_leads():
    picks = [(["a"], "a"), (["a"], "b"), (["c"], "d"), (["c"], "d"), ([], "a")]
    assert never_win(picks) == ["c"]
    assert confusions(picks) == [("c", "d", 2), ("a", "b", 1)]


def test_there_must_be_something_to_score():
    with pytest.raises(TooltaxError, match="No query expects a tool"):
        score_recall([outcome("", "a")], CATALOG)
