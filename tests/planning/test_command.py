import json
import tomllib

import pytest

from tests.planning.support import CALLS, CATALOG, MAIL, SHOP, plan
from tests.sessions.records import logged, used, write_lines
from tests.support import catalog_of, run_tooltax, save_list
from tooltax.clients import CLIENTS, ClientSetup, Machine, find_setup
from tooltax.cost import Meter
from tooltax.errors import TooltaxError
from tooltax.planning import PlanEstimator, make_plan
from tooltax.planning.client_filters import native_filter
from tooltax.planning.policy_files import edits_at, setup_to_plan, split_plan
from tooltax.policy import Policy
from tooltax.report.plan import native_settings, plan_data, plan_document
from tooltax.report.terminal import to_text
from tooltax.sessions import CallCounts
from tooltax.sessions.log import log_folder
from tooltax.sources import LoadedSources

USAGE = CallCounts(CALLS, covered=frozenset({"shop", "mail"}))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lists").mkdir()
    save_list(tmp_path / "lists" / "shop.json", SHOP)
    save_list(tmp_path / "lists" / "mail.json", MAIL)
    return tmp_path


def callable_names(made):
    return {tool.name for tool in made.surface.natives()}


def test_it_finds_usage_writes_a_policy_and_says_what_it_read(folder, home):
    write_lines(home / ".claude/projects/p/a.jsonl", [used("mcp__shop__get_7", "t1"), "{cut"])
    done = run_tooltax("plan", "lists", cwd=folder)
    assert Policy.load(folder / "tooltax.toml").named
    for words in ("Access is read-write", "Dollars a session", "Claude Code's", "1 line skipped"):
        assert words in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert done.stdout.endswith("tooltax serve --policy tooltax.toml lists\n")


def test_a_client_beside_a_source_only_reads_it_and_windows_line_ends_stay(folder):
    log, path = write_lines(folder / "log.jsonl", [logged("shop__get_1")]), folder / "p.toml"
    path.write_bytes(b'\xef\xbb\xbf# Mine.\r\naccess = "read-write"\r\n')
    options = ["--client", "claude-code", "--usage", log, "--format", "json", "-o", path]
    report = json.loads(run_tooltax("plan", folder / "lists", *options).stdout)
    assert (report["client"], report["usage"]["calls"]) == ("claude-code", 1)
    assert report["policies"][0]["after"]["no_search_share"] == 1
    assert Policy.load(path).always_load
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")


def test_a_file_that_is_no_policy_is_not_overwritten(folder):
    path = folder / "lists" / "shop.json"
    before = path.read_bytes()
    done = run_tooltax("plan", folder / "lists", "-o", path)
    assert (done.returncode, path.read_bytes()) == (2, before)
    assert "Nothing was written" in done.stderr


def test_a_file_of_headings_is_not_taken_for_a_policy_of_comments(tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n")
    with pytest.raises(TooltaxError, match="holds no policy"):
        edits_at(tmp_path / "notes.md")


def test_the_first_advice_is_to_switch_off_a_server_that_is_never_used(tmp_path):
    files = split_plan(plan(CALLS, setup=ClientSetup(CLIENTS["claude-code"])), tmp_path / "t.toml")
    text = to_text(plan_document(files, "", written=True))
    assert text.index("switch off 1 server that you never use: mail") < text.index("Mode is")
    assert '{"permissions":{"deny":["mcp__mail"]}}' in text
    assert plan_data(files)["switch_off"]["servers"] == ["mail"]


def test_where_nothing_is_gained_it_says_so_first(tmp_path):
    files = split_plan(plan(catalog=catalog_of(mail=MAIL)), tmp_path / "t.toml")
    text = to_text(plan_document(files, "", written=False))
    assert text.startswith("The best plan is to change nothing")


def test_native_prints_only_the_settings(folder):
    log = write_lines(folder / "log.jsonl", [logged("mail__send_mail")])
    options = ["--client", "codex", "--usage", log, "--native"]
    done = run_tooltax("plan", "lists/mail.json", *options, cwd=folder)
    assert tomllib.loads(done.stdout) == {
        "mcp_servers": {"mail": {"disabled_tools": ["list_mail"]}}
    }
    assert not (folder / "tooltax.toml").exists()


def merged(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


@pytest.mark.parametrize(
    ("client", "file", "root", "entry"),
    [
        ("claude-code", ".claude.json", "mcpServers", {}),
        ("gemini", ".gemini/settings.json", "mcpServers", {"excludeTools": ["off_before"]}),
        ("windsurf", ".codeium/windsurf/mcp_config.json", "mcpServers", {}),
        ("copilot", ".copilot/mcp-config.json", "mcpServers", {"tools": ["*"]}),
        ("zed", ".config/zed/settings.json", "context_servers", {}),
        ("opencode", ".config/opencode/opencode.json", "mcp", {}),
    ],
)
def test_native_settings_switch_off_just_the_unused_tools(home, client, file, root, entry):
    config = {root: {name: {"command": "unused"} | entry for name in ("shop", "mail")}}
    machine = Machine(home, home / "project")
    write_lines(home / file, [config])
    found = native_filter(
        PlanEstimator(CATALOG, Meter(), USAGE, find_setup(CLIENTS[client], machine))
    )
    target = machine.path(found.files[0])
    write_lines(target, [merged(config if target.exists() else {}, found.settings)])
    servers = find_setup(CLIENTS[client], machine).servers
    filters = {name: server.member.tool_filter for name, server in servers.items()}
    assert {tool.key for tool in CATALOG if filters[tool.server].admits(tool.name)} == set(CALLS)
    assert "excludeTools" not in entry or not filters["shop"].admits("off_before")
    # Copilot CLI stops deferring once few are left.
    assert (found.after.tokens < found.before.tokens) == (client != "copilot")


def test_native_needs_a_client_and_a_history_and_otherwise_names_the_tools():
    cursor = ClientSetup(CLIENTS["cursor"])
    with pytest.raises(TooltaxError, match="--client"):
        native_filter(PlanEstimator(CATALOG, Meter(), USAGE))
    with pytest.raises(TooltaxError, match="No history covers"):
        native_filter(PlanEstimator(CATALOG, Meter(), CallCounts(CALLS), cursor))
    assert "mail: send_mail" in native_settings(
        native_filter(PlanEstimator(CATALOG, Meter(), USAGE, cursor))
    )


def test_of_several_clients_the_heaviest_is_planned_alone(home):
    machine = Machine(home, home / "project")
    for file, name in ((".cursor/mcp.json", "mail"), (".gemini/settings.json", "shop")):
        write_lines(home / file, [{"mcpServers": {name: {"command": "unused"}}}])
    setups = tuple(find_setup(CLIENTS[client], machine) for client in ("cursor", "gemini"))
    setup = setup_to_plan(LoadedSources(CATALOG, setups), Meter())
    assert (setup.profile.id, plan(setup=setup).before.tools) == ("gemini", len(SHOP))


def test_split_by_access_keeps_the_guards_of_the_whole(tmp_path):
    whole = plan(CALLS, 'access = "read-write"\ndeny = ["shop__get_0"]\nconfirm = ["@destructive"]')
    files = split_plan(whole, tmp_path / "t.toml", "access")
    files.write()
    read, write = (Policy.load(tmp_path / f"t.{name}.toml") for name in ("read", "write"))
    assert (read.access, write.access) == ("read-only", "read-write")
    assert read.deny == write.deny == ("shop__get_0",)
    assert write.confirm == ("@destructive",)
    assert "t.read.toml" in to_text(plan_document(files, "lists", written=True))
    with pytest.raises(TooltaxError, match="nothing to split"):
        split_plan(plan(access="read-only"), tmp_path / "t.toml", "access")


@pytest.mark.parametrize("text", ["", 'access = "read-write"\nallow = ["*get_1*", "*mail"]'])
@pytest.mark.parametrize("catalog", [CATALOG, catalog_of(shop=SHOP + MAIL)])
def test_domains_share_out_just_the_callable_tools(tmp_path, text, catalog):
    whole = plan(text=text, catalog=catalog)
    for _ in range(2):
        files = split_plan(whole, tmp_path / "t.toml", "domain")
        files.write()
        parts = [callable_names(part) for part in files.plans.values()]
        assert len(parts) == (2 if catalog is CATALOG else 4)
        assert sorted(name for part in parts for name in part) == sorted(callable_names(whole))


def test_a_budget_caps_each_part_even_if_the_whole_is_over_it(tmp_path):
    whole = plan(CALLS)
    budget = whole.estimator.shown(whole.estimator.surface(whole.policy.without_tiers())).total - 1
    parts = split_plan(whole, tmp_path / "t.toml", "domain", budget).plans.values()
    assert [part.estimator.shown(part.surface).total <= budget for part in parts] == [True, True]


def test_a_servers_name_cannot_lead_out_of_the_folder(tmp_path):
    catalog = catalog_of(**{"../up": MAIL, "..\\UP": MAIL})
    files = split_plan(plan(catalog=catalog), tmp_path / "t.toml", "domain")
    assert [path.parent for path in files.plans] == [tmp_path, tmp_path]


def test_the_library_plans_in_one_call_from_the_users_own_log():
    write_lines(log_folder() / "past.jsonl", [logged("shop__get_3")])
    made = make_plan(CATALOG, budget=750)
    assert "shop__get_3" in made.after.ready
    assert made.after.no_search == 1
