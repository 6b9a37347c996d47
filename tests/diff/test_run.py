"""`diff()` and `snapshot()` as a program calls them."""

import json

import pytest

from tests.support import definition, save_list
from tooltax.diff import GrowthLimit, IncompleteListing, diff, snapshot

GET, PING = definition("get_user", "Gets a user.", id="string"), definition("ping", "Pings.")


def test_a_diff_of_two_files_has_their_changes_and_gates(tmp_path):
    result = diff(
        save_list(tmp_path / "a.json", [PING]), save_list(tmp_path / "b.json", [PING, GET])
    )

    assert [(change.kind, change.tool) for change in result.changes] == [("added", "get_user")]
    assert result.failed_gates(on_breaking=True) == []
    assert "--max-growth allows 0" in result.failed_gates(GrowthLimit.parse("0"))[0]


def test_a_request_body_is_counted_for_its_own_model(tmp_path):
    body = tmp_path / "body.json"
    tools = [{"type": "function", "function": {"name": "ping", "parameters": {"type": "object"}}}]
    body.write_text(json.dumps({"model": "gpt-4o", "messages": [], "tools": tools}))

    assert diff(body, body).model == "gpt-4o"
    assert diff(body, body, model="gpt-5").model == "gpt-5"


def test_a_snapshot_is_stale_until_it_is_saved_and_again_after_a_change(tmp_path):
    source, saved = save_list(tmp_path / "shop.json", [GET, PING]), tmp_path / "saved.json"
    assert snapshot(source, check=saved).stale

    saved.write_text(json.dumps(snapshot(source).data))
    assert not snapshot(source, check=saved).stale

    save_list(source, [GET])
    assert [change.tool for change in snapshot(source, check=saved).diff.breaking] == ["ping"]


def test_a_list_that_lost_a_tool_is_not_compared(tmp_path):
    source = save_list(tmp_path / "shop.json", [GET, 7])

    with pytest.raises(IncompleteListing, match="shop could not be read in full"):
        diff(source, source)
