"""`tooltax audit` as its users run it."""

import csv
import io
import json
import shlex
import sys
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

from tests.cost.test_live import KEY, server  # noqa: F401
from tests.servers import scripted_command
from tests.support import definition, run_tooltax, save_list
from tooltax.report.formats import dollars

READS = {"readOnlyHint": True}
CLIENT_FILES = {
    "claude-code": ".claude.json",
    "cline": ".cline/data/settings/cline_mcp_settings.json",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def tools(count, topic="order"):
    text = "Read the {} with number {}. Call it when the user asks for that one. " + "Detail. " * 20
    return [
        definition(f"read_{topic}_{n}", text.format(topic, n), hints=READS, **{f"id{n}": "integer"})
        for n in range(count)
    ]


def audit(*arguments):
    result = run_tooltax("audit", "--format", "json", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def entry(*faults, **options):
    program, *args = scripted_command(*faults, **options)
    return {"command": program, "args": args}


def configure(path, **servers):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"mcpServers": servers}))
    return path


def test_the_total_is_the_servers_and_one_hidden_prompt(tmp_path):
    first, second = (
        save_list(tmp_path / "a.json", tools(9)),
        save_list(tmp_path / "b.json", tools(3)),
    )
    report = audit(first, second, "--calls", 10, "--price", "2,10,0.1,2.5")
    servers = report["servers"]
    assert [(each["name"], each["tools"]) for each in servers] == [("a", 9), ("b", 3)]
    assert report["tokens"] == sum(each["tokens"] for each in servers) + 286
    assert servers[0]["tokens"] == sum(each["tokens"] for each in servers[0]["per_tool"])
    assert servers[0]["shape"] == {"kind": "primitive", "params": 9, "operations": 9, "loose": 0}
    assert report["cost"]["uncached"] == pytest.approx(report["tokens"] * 10 * 2e-6)
    assert report["cost"]["cached"] == pytest.approx(report["tokens"] * (2.5 + 9 * 0.1) * 1e-6)


def test_an_unknown_price_is_null_and_never_zero(tmp_path):
    report = audit(save_list(tmp_path / "a.json", tools(1)), "--model", "smol:1b")
    assert (report["estimated"], report["cost"]["uncached"]) == (True, None)


def test_the_filesystem_server_has_its_published_size(node_bin, tmp_path):
    (listed,) = audit("--", node_bin / "mcp-server-filesystem", tmp_path)["servers"]
    sizes = (listed["tools"], listed["characters"], listed["description_characters"])
    assert sizes == (14, 8001, 4108)
    assert listed["list_ms"] > 0


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["audti"], "Did you mean 'audit'?"),
        (["audit", sys.executable, "-m", "server"], f"tooltax audit -- {sys.executable} ..."),
        (["audit", "example:home", "--modle", "x"], "--model"),
    ],
)
def test_a_slip_gets_a_hint(words, hint):
    result = run_tooltax(*words)
    assert result.returncode == 2
    assert hint in result.stderr


def test_a_small_catalog_needs_nothing():
    assert "Nothing needs doing" in run_tooltax("audit", "example:orders").stdout


def test_25_servers_fit_one_screen(tmp_path):
    for number in range(25):
        save_list(tmp_path / f"{'long-' * 8}{number}.json", tools(12, f"thing{number}"))
    lines = run_tooltax("audit", ".").stdout.splitlines()
    assert len(lines) <= 50
    assert max(map(cell_len, lines)) <= 80
    assert sum("█" in line for line in lines) == 25
    assert "tooltax plan" in lines[-1]


def test_a_failed_server_makes_the_audit_partial_and_fails_any_gate(tmp_path):
    listing = save_list(tmp_path / "listing.json", tools(2))
    config = configure(tmp_path / "mcp.json", good=entry(tools=listing), bad=entry("exit"))
    plain = run_tooltax("audit", config)
    assert (plain.returncode, "(partial)" in plain.stdout) == (0, True)
    assert "bad (failed)" in plain.stdout
    assert "Nothing needs doing" not in plain.stdout
    assert run_tooltax("audit", config, "--max-tokens", 10**6).returncode == 1


def test_clients_are_never_summed_and_one_that_defers_loads_little(tmp_path, home):
    shared = entry(tools=save_list(tmp_path / "shared.json", tools(20)))
    own = entry(tools=save_list(tmp_path / "own.json", tools(5, "note")))
    configure(home / CLIENT_FILES["claude-code"], shared=shared, own=own)
    configure(home / CLIENT_FILES["cline"], shared=shared)
    report = audit()
    claude, cline = report["clients"]
    assert (claude["name"], claude["defers"], cline["defers"]) == ("claude-code", True, False)
    assert (report["tokens"], report["tools"]) == (claude["full_tokens"], 25)
    assert 0 < claude["loaded_tokens"] < claude["full_tokens"] / 5
    assert cline["loaded_tokens"] == cline["full_tokens"] < claude["full_tokens"]
    headline = run_tooltax("audit", "--client", "claude-code").stdout.splitlines()[0]
    assert headline.startswith(f"Claude Code loads {claude['up_front_tokens']:,} tokens up front")
    added = cline["loaded_tokens"] + cline["prefix_tokens"] - report["hidden_prompt_tokens"]
    assert cline["up_front_tokens"] == added
    planned = run_tooltax("plan", "--client", "cline", "--mode=progressive", "--dry-run").stdout
    assert f" {cline['up_front_tokens']:,} " in planned.partition("Tokens up front")[2]
    headline = run_tooltax("audit", "--client", "cline").stdout.splitlines()[0]
    assert f" {cline['up_front_tokens']:,} tokens " in headline


def test_each_client_gets_a_verdict_and_a_price_for_only_what_it_loads(tmp_path, home):
    large = entry(tools=save_list(tmp_path / "large.json", tools(60)))
    configure(home / CLIENT_FILES["claude-code"], large=large)
    configure(home / CLIENT_FILES["cline"], large=large)
    small = entry(tools=save_list(tmp_path / "small.json", tools(2)))
    configure(home / ".cursor" / "mcp.json", small=small)
    price = ("--price", "2,10,0.1,2.5")
    clients = {client["name"]: client for client in audit(*price)["clients"]}

    assert {name: client["command"] for name, client in clients.items()} == {
        "claude-code": "tooltax profile --client claude-code",
        "cline": "tooltax install cline",
        "cursor": None,
    }
    cached = clients["cline"]["up_front_tokens"] * (2.5 + 19 * 0.1) * 1e-6
    assert clients["cline"]["loaded_cost"]["cached"] == pytest.approx(cached)
    claude = clients["claude-code"]
    assert claude["loaded_cost"]["cached"] < claude["cost"]["cached"] / 2
    screen = " ".join(run_tooltax("audit", *price).stdout.split())
    for client in clients.values():
        assert client["verdict"] in screen
        assert dollars(client["loaded_cost"]["cached"]) in screen
    assert "Method:" not in screen
    assert "Method:" in run_tooltax("audit", "--client", "cline", "--verbose").stdout


def test_a_saving_too_small_for_install_is_not_promised(tmp_path, home):
    text = "Read a note. " + "Its id is the number in its corner, as the list shows it. " * 30
    listing = save_list(tmp_path / "notes.json", [definition("read_note", text, id="string")])
    configure(home / CLIENT_FILES["cline"], notes=entry(tools=listing))

    (client,) = audit()["clients"]

    assert "would save little" in client["verdict"]


def test_the_money_line_sets_like_against_like(tmp_path):
    listing = save_list(tmp_path / "a.json", tools(60))
    cost = audit(listing)["cost"]
    now, deferred = run_tooltax("audit", listing).stdout.splitlines()[2:4]

    def pair(cached, uncached):
        return f": {dollars(cost[cached])} cached, {dollars(cost[uncached])} uncached"

    assert now.endswith(pair("cached", "uncached"))
    assert deferred.endswith(pair("deferred_cached", "deferred"))


def test_a_warning_is_never_followed_by_nothing_needs_doing(tmp_path):
    screen = run_tooltax("audit", save_list(tmp_path / "a.json", [definition("get_a", "")])).stdout
    assert "fix the warnings" in screen
    assert "Nothing needs doing" not in screen


def test_a_readme_line_and_a_badge_name_the_tools_tokens_and_model(tmp_path):
    source = (save_list(tmp_path / "a.json", tools(3)), "--model", "<b>&")
    tokens = f"about {audit(*source)['tokens']:,} tokens"
    line = run_tooltax("audit", *source, "--format", "readme").stdout
    run_tooltax("audit", *source, "--format", "badge", "-o", "tools.svg")
    texts = ElementTree.parse("tools.svg").findall("{*}text")

    assert line == f"3 tools, which add {tokens} to a request on \\<b\\>\\& (counted by tooltax).\n"
    assert [text.text for text in texts] == ["3 tools", f"{tokens} on <b>&"]


def test_gates_judge_the_servers_own_definitions_under_a_policy(tmp_path):
    broken = definition("pick", "Pick one.", hints=READS)
    broken["inputSchema"]["anyOf"] = [{"required": ["a"]}, {"required": ["b"]}]
    listing = save_list(tmp_path / "a.json", [*tools(30), broken])
    (tmp_path / "p.toml").write_text("format = 1")
    gates = ("--policy", "p.toml", "--fail-on", "error", "--max-tokens", 2000)
    result = run_tooltax("audit", listing, *gates)
    assert (result.returncode, result.stderr.count("gate failed")) == (1, 2)
    assert run_tooltax("audit", listing, "--write-baseline", "known.json").returncode == 0
    accepted = run_tooltax("audit", listing, "--baseline", "known.json", "--fail-on", "note")
    assert accepted.returncode == 0


def test_a_policy_tells_deferral_from_removal(tmp_path):
    wipe = definition("wipe", "Delete everything.")
    listing = save_list(tmp_path / "a.json", [*tools(30), wipe])
    (tmp_path / "p.toml").write_text('access = "read-write"\ndeny = ["read_order_0"]')
    report = audit(listing, "--policy", "p.toml")
    served = report["served"]
    assert (served["removed"], served["unconfirmed_destructive"]) == (
        ["a__read_order_0"],
        ["a__wipe"],
    )
    assert served["saved_by_removal"] == report["servers"][0]["per_tool"][0]["tokens"]
    saved = served["saved_by_deferral"] + served["saved_by_removal"]
    assert served["tokens"] + saved == report["tokens"]


def test_drilling_down_launches_only_that_server(tmp_path):
    listing, log = save_list(tmp_path / "listing.json", tools(2)), tmp_path / "log"
    config = configure(tmp_path / "mcp.json", one=entry(tools=listing), other=entry(log=log))
    assert "read_order_1" in run_tooltax("audit", config, "--server", "one").stdout
    assert not log.exists()
    slip = run_tooltax("audit", config, "--server", "othr")
    assert (slip.returncode, "Did you mean 'other'" in slip.stderr) == (2, True)


@pytest.mark.parametrize("form", ["text", "markdown", "csv"])
def test_a_servers_text_stays_text(tmp_path, form):
    listing = save_list(tmp_path / "a.json", [definition("=cmd|\x1b[2J<img src=x>", "\x07")])
    output = run_tooltax("audit", listing, "--tools", "--format", form).stdout
    assert "cmd" in output
    assert not {"\x1b", "\x07"} & set(output)
    if form == "markdown":
        assert "<img" not in output.replace("\\<", "")
    if form == "csv":
        assert next(csv.DictReader(io.StringIO(output)))["tool"].startswith("'=")


def test_live_counts_come_from_the_provider(tmp_path, monkeypatch, server):  # noqa: F811
    sources = save_list(tmp_path / "a.json", tools(3)), save_list(tmp_path / "b.json", tools(2))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
    keyless = run_tooltax("audit", *sources, "--live")
    assert (keyless.returncode, "ANTHROPIC_API_KEY" in keyless.stderr) == (2, True)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    report = audit(*sources, "--live")
    assert (report["tokens"], report["hidden_prompt_tokens"]) == (300 + 5 * 40, 300)
    assert [each["tokens"] for each in report["servers"]] == [120, 80]
    assert report["method"].startswith("live")


def test_no_live_figure_is_set_against_an_offline_one(tmp_path, monkeypatch, server):  # noqa: F811
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    source = save_list(tmp_path / "a.json", tools(90))
    (tmp_path / "p.toml").write_text('format = 1\ndeny = ["*_29"]\n')
    offline, live = (audit(source, "--policy", "p.toml", *flag) for flag in ([], ["--live"]))

    served = live["served"]
    assert served["tokens"] == 300 + 40 * served["tools"]
    assert served["saved_by_removal"] == pytest.approx(40, abs=1)
    assert served["saved_by_deferral"] == pytest.approx(40 * (89 - served["tools"]), abs=1)
    before, after = ({one["rule"]: one for one in report["findings"]} for report in (offline, live))
    assert "3,900 tokens a request" in after["large-surface"]["message"]
    assert after["large-surface"]["tokens_saved"] == 3900 - (300 + 360 + 5 * 40)
    share = before["repeated-text"]["tokens_saved"] / offline["servers"][0]["tokens"]
    assert after["repeated-text"]["tokens_saved"] == pytest.approx(share * 3600, abs=1)


def test_usage_shows_what_was_never_called(tmp_path):
    listing = save_list(tmp_path / "a.json", tools(3))
    call = {
        "format": 1,
        "time": 1.7e9,
        "key": "a__read_order_1",
        "outcome": "ok",
        "searched": False,
    }
    (tmp_path / "log.jsonl").write_text(json.dumps(call) + "\n")
    usage = audit(listing, "--usage", "log.jsonl")["usage"]
    assert usage["servers"][0]["unused_tools"] == ["read_order_0", "read_order_2"]
    for form in ("text", "markdown", "html"):
        shown = run_tooltax("audit", listing, "--usage", "log.jsonl", "--format", form).stdout
        assert "Never called: 2 of 3 tools" in shown
        assert "2023-11-14" in shown


def test_a_suggested_audit_finds_the_same_errors(tmp_path):
    save_list(tmp_path / "my shop.json", tools(1))
    report = run_tooltax("audit", "my shop.json", "--for", "openai-strict", "--findings").stdout
    lines = report.replace("\\\n", "").splitlines()
    (listing,) = (shlex.split(line)[1:] for line in lines if line.startswith("  tooltax audit"))
    (advice,) = audit(tmp_path / "my shop.json", "--for", "openai-strict")["recommendations"]
    gate = shlex.split(advice["command"])[1:]
    assert run_tooltax(*gate).returncode == 1
    assert listing == ["audit", "--findings", "--for", "openai-strict", "my shop.json"]
