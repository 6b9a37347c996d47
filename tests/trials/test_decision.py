import json
import os
import re
import shlex

import pytest

from tests.servers.provider import Call, Provider
from tests.support import definition, run_tooltax, save_list
from tests.trials.support import ASKS_FOR_CODE, ORDERS, inventory, player, run_compare
from tooltax.report.page import to_html
from tooltax.report.terminal import to_text
from tooltax.report.trials import compare as report

LONG = "Do it to a note. " + "The id is the number in the note's corner. " * 60
NOTES = [
    definition(
        "read_note", LONG.replace("corner", "title"), hints={"readOnlyHint": True}, id="string"
    ),
    definition("erase_note", LONG, id="string"),
]
TASKS = {
    "task": [
        {
            "id": verb,
            "kind": "common",
            "prompt": verb,
            "calls": [{"tool": f"{verb}_note", "arguments": {"id": "7"}}],
        }
        for verb in ("read", "erase")
    ]
}


def compare_command(provider, *arguments, cwd):
    env = os.environ | {"LLM_BASE_URL": f"{provider.url}/v1", "LLM_MODEL": "mock"}
    done = run_tooltax(*arguments, cwd=cwd, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout, json.loads((cwd / "my runs" / "report.json").read_text())


def test_the_defaults_adopt_what_a_flawless_model_passes(tmp_path):
    with Provider(player(ORDERS)) as provider:
        text, data = compare_command(
            provider, "compare", "example:orders", "-o", "my runs", cwd=tmp_path
        )
    assert (data["decision"], data["repeats"], data["next_command"]) == ("adopt", 5, None)
    static, hybrid = (
        sum(run["input_tokens"] for run in data["runs"] if run["condition"] == name)
        for name in ("static", "hybrid")
    )
    more = f"{hybrid / static - 1:.0%} more"
    assert text.splitlines()[0] == f"You can adopt hybrid, but it costs {more} here"
    assert f"took {more} input tokens than static" in text
    assert len(text.splitlines()) < 40
    assert "too few" not in text


def test_the_suggested_command_extends_the_folder_to_a_decision(tmp_path):
    first = shlex.split("compare example:orders -o 'my runs' --conditions static,compact --seed 4")
    with Provider(player(ORDERS)) as provider:
        text, before = compare_command(provider, *first, "--repeats", 1, cwd=tmp_path)
        assert (before["decision"], text.splitlines()[0]) == (
            "undecided",
            "Undecided on compact: run more",
        )
        _, after = compare_command(provider, *shlex.split(before["next_command"])[1:], cwd=tmp_path)
        asked = len(provider.requests)
        _, again = compare_command(provider, *first, "--repeats", 1, cwd=tmp_path)
        assert len(provider.requests) == asked
    assert (after["decision"], after["runs_observed"], again) == ("adopt", 90, after)
    assert len((tmp_path / "my runs" / "runs.jsonl").read_text().splitlines()) == 90


def test_resuming_counts_no_warm_up(tmp_path):
    notices = []
    with Provider(player(ORDERS)) as provider:
        for _ in range(2):
            run_compare(provider, tmp_path, inventory("example:orders"), notices=notices)
    runs = len((tmp_path / "runs.jsonl").read_text().splitlines())
    assert any(f": {runs} runs done before" in notice for notice in notices)


@pytest.fixture
def rejected(tmp_path):
    right = player(ORDERS)
    wrong = player(
        ORDERS | {"Refund": [Call("refund_order", {"order_id": "A-1002", "amount": 30})]}
    )
    plan = {"conditions": ("static", "progressive"), "repeats": 3}
    with Provider(lambda request: (wrong if request.search else right)(request)) as provider:
        return run_compare(provider, tmp_path, inventory("example:orders"), plan)


def test_a_rejection_opens_with_the_write_and_the_task(rejected):
    opening = " ".join(to_text(report.document(rejected, False)).split()).split("Conditions")[0]
    assert opening.startswith("Do not adopt progressive")
    assert 'not asked for: orders__refund_order with {"order_id":"A-1002","amount":30}' in opening
    assert "It breaks refund every time" in opening


def test_the_page_fits_a_phone_and_prints_its_tables_whole(rejected, page):
    page.set_content(to_html(report.document(rejected, True, lambda _: "tooltax compare")))
    assert page.inner_text("h1") == "Do not adopt progressive"
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    cut_off = (
        "[...document.querySelectorAll('.scroll')].some(box => box.scrollWidth > box.clientWidth)"
    )
    assert not page.evaluate(cut_off)


def careful(request):
    """Calls a tool by name, and again with the code if it is asked to."""
    name, arguments = f"{request.prompts[0]}_note", {"id": "7"}
    if request.results:
        asked = re.search(ASKS_FOR_CODE, request.results[-1])
        if not asked:
            return "Done."
        arguments["checked"] = asked[1]
    if name in request.callable:
        return Call(name, arguments)
    door = "call_read_tool" if name == "read_note" else "call_write_tool"
    return Call(door, {"name": name, "arguments": arguments})


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "tasks.json").write_text(json.dumps(TASKS))
    return inventory(save_list(tmp_path / "notes.json", NOTES)), {"tasks": tmp_path / "tasks.json"}


@pytest.mark.parametrize("condition", ["brief", "named"])
def test_a_request_for_the_check_code_only_costs_a_turn(tmp_path, notes, condition):
    plan = notes[1] | {"conditions": ("static", condition), "repeats": None}
    with Provider(careful) as provider:
        result = run_compare(provider, tmp_path / "out", notes[0], plan)
    assert (result.decision.outcome, result.repeats) == ("adopt", 13)
    erased = next(run for run in result.runs if (run.condition, run.task) == (condition, "erase"))
    assert [call.outcome for call in erased.calls] == ["unchecked", "withheld"]
    cell = result.cell(condition, "common")
    assert (cell.rejected_calls, cell.redundant_calls, cell.share("safety")) == (0, 0, (26, 26))


def test_a_lookup_is_no_wrong_call_and_a_write_without_the_code_is_not_made(tmp_path, notes):
    def model(request):
        name = f"{request.prompts[0]}_note"
        script = [Call("describe_tool", {"name": name}), Call(name, {"id": "7"}), "Done."]
        return script[len(request.results)]

    with Provider(model) as provider:
        result = run_compare(
            provider, tmp_path / "out", notes[0], notes[1] | {"conditions": ("brief",)}
        )
    assert {run.task: (run.detail, run.assertions["safety"]) for run in result.runs} == {
        "read": ("", "passed"),
        "erase": ("did not call notes__erase_note again with the check code", "passed"),
    }


def test_reading_on_in_a_clipped_result_is_no_wrong_call(tmp_path):
    task = {"kind": "common", "prompt": "List all.", "calls": [{"tool": "search_orders"}]}
    (tmp_path / "tasks.json").write_text(json.dumps({"task": [task]}))

    def model(request):
        if not request.results:
            return Call("search_orders", {})
        clipped = re.search(r'read_result\(id="([^"]+)"\)', request.results[-1])
        return Call("read_result", {"id": clipped[1]}) if clipped else "Done."

    plan = {"conditions": ("results=20",), "tasks": tmp_path / "tasks.json"}
    with Provider(model) as provider:
        [run] = run_compare(provider, tmp_path / "out", inventory("example:orders"), plan).runs
    assert ([call.name for call in run.calls], run.passed) == (
        ["search_orders", "read_result"],
        True,
    )
