"""A diff warns of lost information, and of tools that a search no longer finds."""

import json

import pytest

from tests.support import definition, run_tooltax, save_list
from tooltax.catalog import Catalog, Server
from tooltax.cost import Meter
from tooltax.diff import compare

CENTS = "The amount to refund, in whole cents of the currency that the order was paid in."


def warnings(old, new, instructions=("", "")):
    sides = (
        Catalog((Server.from_definitions("shop", [tool], instructions=text),))
        for tool, text in zip((old, new), instructions, strict=True)
    )
    return [loss.message for loss in compare(*sides, Meter()).warnings]


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ({"description": CENTS}, {}, "the description"),
        ({"description": CENTS}, {"description": "The amount."}, "most of the description"),
        (
            {"description": CENTS},
            {"description": "How much to refund, in cents, as it was paid."},
            None,
        ),
        ({"enum": ["all", "part"]}, {}, "the list of values"),
        ({"enum": ["all", "part"]}, {"description": "Either all or part."}, None),
        ({"default": 5}, {}, "the default"),
        ({"format": "date"}, {}, "the format"),
        ({"format": "date", "pattern": "^2"}, {"format": "date"}, None),
        ({"title": "Amount", "default": None, "maximum": 2**53 - 1}, {}, None),
    ],
)
def test_what_a_nested_parameter_can_lose(old, new, lost):
    def refund(node):
        return definition("refund", "Refunds.", line={"properties": {"amount": node}})

    assert warnings(refund(old), refund(new)) == ([f"lost {lost} of `line.amount`"] if lost else [])


def test_text_that_only_moves_is_not_lost():
    old = definition("refund", "Refunds.", amount={"description": CENTS})
    bare, told = (definition("refund", text, amount={}) for text in ("Refunds.", CENTS))

    assert warnings(old, told) == warnings(old, bare, ("", CENTS)) == []
    assert warnings(told, bare, (CENTS, "")) == [
        "lost its instructions",
        "lost most of its description",
    ]


def test_the_command_warns_and_can_fail_on_it(tmp_path):
    old = save_list(tmp_path / "old.json", [definition("refund", amount={"description": CENTS})])
    new = save_list(tmp_path / "new.json", [definition("refund", amount={})])

    (warning,) = json.loads(run_tooltax("diff", old, new, "--format", "json").stdout)["warnings"]

    assert (warning["tool"], warning["message"]) == ("refund", "lost the description of `amount`")
    for form in ("text", "markdown"):
        result = run_tooltax("diff", old, new, "--format", form, "--fail-on", "breaking")
        assert (result.returncode, warning["message"] in result.stdout) == (0, True)
    assert run_tooltax("diff", old, new, "--fail-on", "warning").returncode == 1


def test_recall_is_compared_across_a_rename_and_a_removal(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    others = [definition(f"report_{n}", "Gives a report on a parcel.") for n in range(8)]
    refund = definition("refund_order", "Pays the money for an order back.", id="string")
    track = definition("whereabouts", "Tracks a parcel.")
    old = save_list(tmp_path / "old.json", [*others, refund, track])
    new = save_list(tmp_path / "new.json", [*others, refund | {"name": "refund_an_order"}])
    labels = [("pay money back", "refund_order"), ("pay it back", "refund_an_order")]
    labels += [("track my parcel", "whereabouts"), ("parcel report 3", "report_3")]
    queries = tmp_path / "queries.json"
    queries.write_text(json.dumps([{"query": text, "expected": name} for text, name in labels]))

    report = json.loads(run_tooltax("diff", old, new, "--queries", queries, "--format=json").stdout)

    assert report["recall"]["hit_at_5"] == {"old": 1, "new": 0.75}
    assert [warning["tool"] for warning in report["warnings"]] == ["whereabouts"]
    assert "100% → 75%" in " ".join(
        run_tooltax("diff", old, new, "--queries", queries).stdout.split()
    )
