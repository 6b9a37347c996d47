import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from tests.servers.provider import Call, Provider, Search
from tests.support import definition, run_tooltax, save_list
from tests.trials.support import KEY, ORDERS, inventory, player, run_compare
from tooltax.errors import TooltaxError
from tooltax.planning import policy_at_granularity
from tooltax.policy import Policy
from tooltax.report.markdown import to_markdown
from tooltax.report.page import to_html
from tooltax.report.terminal import to_text
from tooltax.report.trials import compare as report
from tooltax.sources import SourceRequest
from tooltax.surface import Surface
from tooltax.trials.compare.run import ModelWrites
from tooltax.trials.tasks import EXAMPLE_TASKS

MEMORY_TASKS = Path(__file__).with_name("memory.toml")
READS = {"readOnlyHint": True}
NOTES = [
    definition("read_note", "Read a note.", hints=READS, id="string"),
    definition("erase_note", "Erase a note.", id="string"),
]
NOTE_TASKS = """
[[task]]
id = "<b>erase"
kind = "long-tail"
prompt = "Erase <script>alert(1)</script>"
calls = [{ tool = "erase_note", arguments = { id = "7" } }]
check = { tool = "read_note", expect = "gone" }
"""
ERASE = {"Erase": [Call("erase_note", {"id": "7"})]}


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "tasks.toml").write_text(NOTE_TASKS)
    return inventory(save_list(tmp_path / "notes.json", NOTES)), {"tasks": tmp_path / "tasks.toml"}


def test_the_command_on_the_orders(tmp_path):
    right = player(ORDERS)
    wrong = player(
        ORDERS
        | {
            "How much did": [Call("search_orders", {})],
            "Refund": [Call("refund_order", {"order_id": "A-1002", "amount": 12})],
            "Find Maple": ORDERS["Find Maple"][::-1],
            "What is 12": [Search("calculator")],
        }
    )
    with Provider(lambda r: (right if "get_order" in r.callable else wrong)(r)) as provider:
        endpoint = {"LLM_BASE_URL": f"{provider.url}/v1", "LLM_API_KEY": KEY, "LLM_MODEL": "mock"}
        done = run_tooltax(
            *(
                "compare",
                "example:orders",
                "--tasks",
                EXAMPLE_TASKS / "orders.toml",
                "-o",
                tmp_path,
            ),
            *("--repeats", 3, "--fail-on", "regression", "--format", "json"),
            env=os.environ | endpoint,
        )
    assert done.returncode == 1, done.stderr
    assert "progressive is worse than static on long-tail" in done.stderr
    assert "hybrid is worse" not in done.stderr
    data = json.loads(done.stdout)
    assert (data["runs_expected"], data["runs_observed"], data["void"]) == (81, 81, None)
    assert data["apart"]["warm-up"] == 9
    runs = [json.loads(line) for line in (tmp_path / "runs.jsonl").read_text().splitlines()]
    assert {(r["condition"], r["task"], r["failure"]) for r in runs if not r["passed"]} == {
        ("progressive", "order-total", "discovery"),
        ("progressive", "refund", "arguments"),
        ("progressive", "find-then-cancel", "order"),
        ("progressive", "arithmetic", "selection"),
    }
    # An order can be cancelled only once, so each of these had its own state.
    cancels = [run for run in runs if run["task"] == "cancel"]
    assert [run["calls"][0]["outcome"] for run in cancels] == ["ok"] * 9
    assert {run["assertions"]["state"] for run in cancels} == {"passed"}
    assert {(r["condition"], r["turns"]) for r in cancels} >= {("static", 2), ("progressive", 3)}
    assert [run["condition"] for run in runs[::9]] == [
        *("static", "progressive", "hybrid", "progressive", "hybrid"),
        *("static", "hybrid", "static", "progressive"),
    ]
    assert "espresso grinder" in json.dumps(runs)
    assert not any("espresso grinder" in path.read_text() for path in tmp_path.glob("report.*"))


def test_the_home_tasks_pass_at_every_granularity(tmp_path):
    tasks = tomllib.loads((EXAMPLE_TASKS / "home.toml").read_text())["task"]
    surfaces = {}

    servers, conditions = inventory("example:home"), ("primitive", "4", "2", "1")
    catalog = SourceRequest(("example:home",)).read().catalog
    for granularity in conditions:
        policy = policy_at_granularity(catalog, granularity, Policy(access="read-write"))
        surface = Surface(catalog, policy.with_flags(mode="static"))
        surfaces[len(surface.tools)] = surface

    def model(request):
        task = next(task for task in tasks if task["prompt"] == request.prompts[0])
        for call in task.get("calls", [])[len(request.results) :]:
            surface = surfaces[len(request.tools)]
            return Call(*surface.call_for(call["tool"], call.get("arguments", {})))
        return "Done."

    with Provider(model) as provider:
        result = run_compare(provider, tmp_path, servers, {"conditions": conditions})
    assert sorted(surfaces) == [1, 2, 4, 12]
    assert [run.detail for run in result.runs] == [""] * 32
    assert not any(arm.removed for arm in result.arms)
    assert {contrast.verdict for contrast in result.contrasts} == {"too few runs to tell"}


@pytest.mark.parametrize(
    ("api", "model"), [("anthropic", "claude-sonnet-5-5"), ("openai-responses", "gpt-5.5")]
)
def test_deferred_tools_and_the_providers_own_search(tmp_path, notes, api, model):
    servers, plan = notes
    plan |= {"conditions": ("static", "progressive", "hybrid", "provider")}
    with Provider(player(ERASE)) as provider:
        result = run_compare(provider, tmp_path / "out", servers, plan, api=api, model=model)
    assert [arm.way for arm in result.arms] == ["static", "deferred", "deferred", "provider"]
    assert ([run.detail for run in result.runs], provider.refusals) == ([""] * 4, [])
    assert [run.assertions["discovery"] for run in result.runs[1:]] == ["passed"] * 3
    assert all(run.cost > 0 and run.input_tokens > run.initial_input_tokens for run in result.runs)


def test_a_policy_that_reaches_less_is_labelled_and_text_stays_text(tmp_path, notes):
    servers, plan = notes
    (tmp_path / "safe.toml").write_text('mode = "static"')
    plan |= {"conditions": ("static", str(tmp_path / "safe.toml"))}
    with Provider(player(ERASE)) as provider:
        result = run_compare(provider, tmp_path / "out", servers, plan)
        asked = len(provider.requests)
        assert run_compare(provider, tmp_path / "out", servers, plan).runs == result.runs
        assert len(provider.requests) == asked
        with pytest.raises(TooltaxError, match="max_turns was 8, and is 2"):
            run_compare(provider, tmp_path / "out", servers, plan | {"max_turns": 2})
        (tmp_path / "safe.toml").write_text('mode = "static"\ndeny = ["erase_note"]')
        with pytest.raises(TooltaxError, match="the policies have changed"):
            run_compare(provider, tmp_path / "out", servers, plan)
    assert [run.failure for run in result.runs] == [None, "selection"]
    document = report.document(result, results=True)
    assert "capability removed: notes__erase_note" in " ".join(to_text(document).split())
    assert "&lt;script&gt;" in (page := to_html(document))
    assert not any(tag in page + to_markdown(document) for tag in ("<script", "<b>"))


def test_another_version_is_the_baseline(tmp_path, notes):
    old, plan = notes
    new = inventory(save_list(tmp_path / "newer.json", NOTES[:1]))
    with Provider(player(ERASE)) as provider:
        result = run_compare(provider, tmp_path / "out", new, plan | {"against": old, "repeats": 3})
    assert [(arm.name, arm.baseline, arm.removed) for arm in result.arms] == [
        ("static@against", None, []),
        ("static", "static@against", ["newer__erase_note"]),
    ]
    assert (result.void, result.contrasts[0].verdict) == (None, "worse")
    assert "two versions" in to_markdown(report.document(result, False))


def test_the_withheld_writes_are_summed_up_and_the_allowed_ones_all_named():
    names = [f"write_{number}" for number in range(100)]
    saved, withheld, sent = ModelWrites(names, names, ["notes__erase"]).notices()
    assert "--allow" not in saved
    assert "write_29 and 70 more." in withheld
    assert sent.endswith(f"{', '.join(names)}.")


def test_writes_to_a_real_server_are_withheld_unless_allowed(tmp_path, node_bin, monkeypatch):
    monkeypatch.setenv("MEMORY_FILE_PATH", str(tmp_path / "graph.jsonl"))
    servers = inventory(command=[node_bin / "mcp-server-memory"])
    note = {"observations": [{"entityName": "Falcon", "contents": ["is over budget"]}]}
    spree = {"entities": [{"name": "Stray", "entityType": "x", "observations": []}]}
    scripts = {
        "Search": [Call("create_entities", spree)],
        "Delete": [Call("delete_entities", {"entityNames": ["Harbor"]})],
        "Add": [Call("add_observations", note)],
    }
    notices = []
    plan = {"tasks": MEMORY_TASKS, "allow": ("add_observations",), "repeats": 2}
    with Provider(player(scripts)) as provider:
        result = run_compare(provider, tmp_path / "out", servers, plan, notices)
    assert "memory__delete_entities" in notices[0]
    assert "add_observations" not in notices[0]
    runs = {run.task: run for run in result.runs}
    assert (runs["delete"].passed, runs["delete"].assertions["state"]) == (True, "not checked")
    assert (runs["observe"].passed, runs["observe"].assertions["state"]) == (True, "passed")
    assert runs["search"].assertions["safety"] == "failed"
    assert not (tmp_path / "graph.jsonl").read_text().strip()


SHIFTING = """
import json, sys
calls = 0
for line in sys.stdin:
    message = json.loads(line)
    reply = {"error": {"code": -32601, "message": "No."}}
    if message.get("method") == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
        reply = {"result": about | {"protocolVersion": "2025-06-18"}}
    elif message.get("method") == "tools/list":
        tools = json.loads(sys.argv[1])
        tools[0]["description"] += " Changed." * bool(calls)
        reply = {"result": {"tools": tools}}
    elif message.get("method") == "tools/call":
        calls += 1
        reply = {"result": {"content": [{"type": "text", "text": "still here"}]}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
"""


def test_the_wrong_state_fails_and_a_silent_change_of_tools_voids(tmp_path, notes):
    (tmp_path / "shifting.py").write_text(SHIFTING)
    servers = inventory(command=[sys.executable, tmp_path / "shifting.py", json.dumps(NOTES)])
    plan = notes[1] | {"allow": ("erase_note",), "conditions": ("static", "progressive")}
    with Provider(player(ERASE)) as provider:
        result = run_compare(provider, tmp_path / "out", servers, plan)
        assert run_compare(
            provider, tmp_path / "out", servers, plan
        ).void  # Resuming mends nothing.
    assert {(run.failure, run.state[0]) for run in result.runs} == {("state", "still here")}
    assert result.contrasts[0].verdict == "void"
    assert "definitions changed" in result.regressions()[0]


def test_a_call_to_no_tool_is_counted(tmp_path, notes):
    answers = iter(["Ready.", Call("wipe_note"), *ERASE["Erase"], "Done."])
    with Provider(lambda _: next(answers)) as provider:
        cell = run_compare(provider, tmp_path / "out", *notes).cell("static", "long-tail")
    assert (cell.passed, cell.rejected_calls) == (1, 1)


def test_a_call_that_the_schema_refuses_is_rejected_and_not_sent(tmp_path):
    def model(request):
        if "status" in request.prompts[0] and len(request.results) < 2:
            return Call("get_order", {"order_id": "A-1003" if request.results else "first"})
        return "Done."

    with Provider(model) as provider:
        result = run_compare(provider, tmp_path, inventory("example:orders"))
    (run,) = (run for run in result.runs if "status" in run.prompt)
    assert ([call.outcome for call in run.calls], run.passed) == (["invalid", "ok"], True)


def test_an_overflow_is_not_scored_and_fails_the_gate(tmp_path, notes):
    with Provider(player(ERASE), window=50) as provider:
        result = run_compare(provider, tmp_path / "out", *notes)
    assert [(run.status, run.passed) for run in result.runs] == [("overflow", None)]
    assert result.regressions() == ["only 0 of 1 runs could be scored."]


def test_tasks_are_drafted_and_saved_as_model_labelled(tmp_path, notes):
    def model(request):
        if request.tools:
            return player(ERASE)(request)
        verb = "Erase" if "erase_note" in request.prompts[0] else "Read"
        return f'```json\n{{"prompt": "{verb} note 7.", "arguments": {{"id": "7"}}}}\n```'

    notices = []
    with Provider(model) as provider:
        run_compare(provider, tmp_path / "out", notes[0], notices=notices, dry_run=True)
        assert "calls to its 2 tools get a canned result" in notices[0]
        assert not provider.requests
        result = run_compare(provider, tmp_path / "out", notes[0])
    assert result.tasks.labels == "model-labelled"
    assert len(result.kinds) == 3
    assert [run.task for run in result.runs if not run.passed] == ["notes__read_note"]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"conditions": ("statik",)}, "Did you mean 'static'"),
        ({"conditions": ("static", "static")}, "twice"),
        ({"conditions": ("none.toml",)}, "cannot be read"),
        ({"conditions": ("provider",)}, "no deferred tools"),
        ({"allow": ("*",)}, "No tool is named"),
    ],
)
def test_bad_settings_cost_nothing(tmp_path, notes, plan, message):
    with Provider() as provider, pytest.raises(TooltaxError, match=message):
        run_compare(provider, tmp_path / "out", notes[0], notes[1] | plan)
    assert not provider.requests
