"""Warnings, notes and recommendations: what fires, what must not, and what a fix saves."""

import pytest

from tests.audit.rules.support import as_catalog, audit, found, obj, schema, severities, tool
from tests.support import run_tooltax, save_list
from tooltax.analysis import families, guess_effect, surely_deletes
from tooltax.catalog import Catalog, Server
from tooltax.cost import TokenCounter
from tooltax.surface import slim

NULLABLE = {"anyOf": [{"type": "string"}, {"type": "null"}]}
READS = {"readOnlyHint": True}
CLOSED = {"type": "object", "additionalProperties": False}


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("getPRList", "read"),
        ("merge_request_list", "read"),
        ("merge_merge_request", "write"),
        ("mark_all_read", "write"),
        ("get_or_create_user", "write"),
        ("findAndDelete", "destroy"),
        ("drop-database", "destroy"),
        ("get_deleted_items", "read"),
        ("weather", None),
        ("", None),
    ],
)
def test_effects(name, effect):
    assert guess_effect(name) == effect


@pytest.mark.parametrize(
    "name", ["remove_background", "browser_drop", "preview_delete", "get_wipe"]
)
def test_an_innocent_name_gets_no_warning_for_its_hint(name):
    assert not surely_deletes(name)
    assert "warning" not in severities("contradicting-hints", [tool(name, hints=READS)])


def test_families_join_filters_but_not_reads_with_writes_nor_by_paging_alone():
    paging = {"owner": "string", "page": "integer", "per_page": "integer"}
    tools = [
        tool("get_order_by_id", id="string"),
        tool("get_order_by_email", email="string"),
        tool("cancel_order_by_id", id="string"),
        *(tool(f"delete_{state}_orders") for state in ("old", "void")),
        *(tool(name, **paging) for name in ("list_tags", "list_branches", "search_x", "find_y")),
    ]

    (family,) = families(as_catalog(tools).tools)

    assert (family.name, list(family.variants)) == ("get_order", ["by_id", "by_email"])


def test_lookups_merge_by_optional_parameters_and_writes_by_an_action():
    def fix(tools):
        (finding,) = found("mergeable-tools", tools)
        assert 0 < finding.tokens_saved < TokenCounter().total(tools)
        return finding.fix

    paging = {"customer": "string", "limit": "integer", "cursor": "string"}
    lists = [tool(f"list_{s}_orders", s, ["customer"], **paging) for s in ("open", "paid", "void")]
    lookups = [tool(f"get_user_by_{key}", key, [key], **{key: "string"}) for key in ("id", "email")]
    edits = [tool(f"update_order_{s}", s, ["customer"], **paging) for s in ("state", "note", "day")]

    assert not found("mergeable-tools", [tool(f"update_{s}", s, **paging) for s in ("a", "b")])
    assert fix(lookups) == "Merge into get_user(id?, email?)."
    assert (
        fix(lists) == "Merge into list_orders(customer, filter?: open|paid|void, limit?, cursor?)."
    )
    assert fix(edits).startswith("Merge into update_order(action: state|note|day, customer")


def test_a_saving_is_the_difference_in_the_count():
    lean = obj(id="string")
    fat = lean | {"$defs": {f"Unused{n}": obj(city="string", zip="string") for n in range(9)}}
    counter = TokenCounter()

    (finding,) = found("unreachable-defs", schema(fat))

    assert finding.tokens_saved == counter.total(schema(fat)) - counter.total(schema(lean)) > 100


def test_boilerplate_is_found_before_or_after_the_purpose():
    notice = "Before you call this tool, sign in and pick a workspace with the session tool."
    for form in ("{notice} {own}", "{own}\n\n{notice}"):
        texts = [form.format(notice=notice, own=f"Gives report {n}.") for n in range(12)]
        (finding,) = found("repeated-text", [tool(f"t{n}", text) for n, text in enumerate(texts)])
        assert len(finding.tools) == 12


@pytest.mark.parametrize(
    "text",
    [
        "Gives the sales of one region for one month, with returns taken off.",
        "Gives it.\nArgs:\n    code (str): The stock code of the company, such as sh.600000.",
    ],
)
def test_no_description_is_starved(text):
    assert found("repeated-text", [tool(f"t{n}", text, code="string") for n in range(40)]) == []


def test_a_description_is_cut_only_by_a_client_that_cuts_it():
    tools = [tool("a", "word " * 1000)]
    long_instructions = Catalog((Server("shop", instructions="word " * 1000),))

    assert severities("cut-description", tools) == ["warning"]
    assert severities("cut-description", tools, "claude-code") == ["note"]
    assert severities("cut-description", tools, "cursor") == []
    assert severities("cut-description", long_instructions, "claude-code") == ["warning"]


@pytest.mark.parametrize(
    ("node", "fires"),
    [
        ({"type": "array", "items": CLOSED}, True),
        ({"anyOf": [CLOSED, {"type": "null"}]}, True),
        ({"type": "object"}, False),
        (CLOSED | {"patternProperties": {"^x": {}}}, False),
        ({"anyOf": [CLOSED, {"type": "string"}]}, False),
        ({"oneOf": [obj(me=CLOSED), obj(id="string")]}, False),
    ],
)
def test_empty_objects(node, fires):
    assert bool(found("empty-object", schema(obj(value=node)))) == fires


def test_a_tool_without_parameters_is_no_empty_object():
    assert found("empty-object", schema(CLOSED)) == []


@pytest.mark.parametrize(
    ("name", "text", "trait"),
    [
        ("sort", "Sort order: 'newest' or 'oldest'", "lists its values"),
        ("state", "New state (future|active|closed)", "lists its values"),
        ("state", "Must be open, paid or void.", "lists its values"),
        ("state", "open | closed | all", "lists its values"),
        ("order", "Either oldest or newest", "lists its values"),
        ("dueDate", "The date by which it is due", "names a date"),
        ("customer", "UUID of the customer", "names a UUID"),
        ("owner", "Owner (username or organization)", None),
        ("since", "Start date, as YYYY-MM-DD", "names a date"),
        ("order_id", "The ID of the order", None),
        ("label", "A label, e.g. one of 'bug', 'idea'", None),
        ("body", "The text. Either 'body' or 'file' is needed.", None),
        ("cursor", "From the last page. Used for: plans, suites, cases.", None),
        ("project_id", "Project ID or path", None),
    ],
)
def test_loose_strings(name, text, trait):
    findings = found("loose-string", schema(obj(**{name: {"type": "string", "description": text}})))

    assert [trait in finding.message for finding in findings] == ([True] if trait else [])


def test_an_action_that_filters_a_read_is_no_mix():
    action = {"enum": ["view", "create", "delete"]}

    assert found("mixed-operations", [tool("search_audit_log", action=action)]) == []


def test_one_shared_name_is_a_clash_and_not_a_second_connection():
    servers = {
        "a": [tool("search", "Finds mail.", q="string")],
        "b": [tool("search", "Finds.", q="string")],
    }

    assert found("connected-twice", servers) == []
    assert severities("name-clash", servers) == ["note", "note"]


def test_many_shared_names_are_a_warning_unless_the_client_adds_a_prefix():
    servers = {s: [tool(n, s, **{s: "string"}) for n in ("get_x", "put_x")] for s in ("a", "b")}

    assert severities("name-clash", servers) == ["warning", "warning"]
    assert severities("name-clash", servers, "claude-code") == ["note", "note"]


def test_one_name_in_other_words_is_a_lookalike():
    user = tool("get_user", "Gives a user.", id="string")

    assert found("lookalike-tools", [user, tool("fetchUser", "Loads an account.", id="string")])
    assert not found("lookalike-tools", [user, tool("edit_user", "Changes it.", id="string")])


def test_a_shift_in_key_order_is_priced():
    padding = [tool(f"t{n}", "Gives a monthly report of sales by region.") for n in range(60)]
    first = [tool("a", x="string", y="string"), *padding]
    second = as_catalog([tool("a", y="string", x="string"), *padding])
    tokens = TokenCounter().total(first)

    (finding,) = found("unstable-list", first, second_listing=second)

    assert finding.tools == ("a",)
    assert f"{tokens:,} tokens anew costs ${tokens * (2.5 - 0.1) / 1e6:.4f}" in finding.message


def test_a_failed_second_start_is_not_called_stable_or_unstable():
    result = audit([tool("a", "Adds.")], second_listing=Catalog((Server("shop", status="failed"),)))

    assert "unstable-list" not in [finding.rule for finding in result.findings]
    assert "The stability of shop was not checked: its second start failed." in result.notes


def test_each_server_gets_one_recommendation_with_its_command():
    query = {"type": "string", "description": "The words to search for in the shard's records."}
    servers = {
        "small": [tool("get_order")],
        "big": [tool(f"thing{n}") for n in range(11)],
        "shards": [tool(f"search_shard_{n:03}", f"Shard {n}.", query=query) for n in range(25)],
        "dispatch": [tool("crm", action={"enum": ["list", "get", "create", "delete"]})],
    }

    advice = audit(servers, sources="-- npx shop").recommendations

    assert [step.action for step in advice] == ["leave", "defer", "merge", "split"]
    assert len(advice[2].tools) == 25
    assert advice[2].command == "tooltax compare --conditions static,4 -o try-4 -- npx shop"


def test_a_server_with_an_error_is_not_left():
    broken = [tool("get_order"), tool("tag", labels={"type": "text"})]

    result = audit({"my shop": broken, "sound": [tool("get_user")]}, sources="lists")

    fix, leave = result.recommendations
    assert (fix.action, fix.tools, leave.action) == ("fix", ("tag",), "leave")
    assert fix.command == "tooltax audit --server 'my shop' --fail-on error lists"


def test_each_recommended_command_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    servers = {
        "small": [tool("get_order")],
        "shards": [tool(f"search_shard_{n}", query="string") for n in range(9)],
        "dispatch": [tool("crm", action={"enum": ["list", "get", "create", "delete"]})],
    }
    files = [save_list(tmp_path / f"{name}.json", tools).name for name, tools in servers.items()]

    advice = audit(servers, sources=" ".join(files)).recommendations

    assert [step.action for step in advice] == ["leave", "merge", "split"]
    for one in advice:
        done = run_tooltax(*one.command.split()[1:], "--dry-run")
        assert done.returncode == 0, done.stderr


def test_deferring_is_not_advised_where_the_client_does_it():
    result = audit([tool(f"thing{n}") for n in range(60)], "claude-code")

    assert [step.action for step in result.recommendations] == ["leave"]
    assert "large-surface" not in [finding.rule for finding in result.findings]


def test_near_twins_are_lookalikes_and_opposites_are_not():
    twins = [
        tool("get_customer", "Retrieve a customer's details by ID.", id="string"),
        tool("get_customer_info", "Retrieve details about a customer by ID.", customer_id="string"),
    ]
    others = [
        tool("favorite_dag", "Mark the DAG as favorite.", dag_id="string"),
        tool("unfavorite_dag", "Unmark the DAG as favorite.", dag_id="string"),
        *(tool(name, f"Gives the {name}.") for name in ("info", "details")),
        tool("retry_pipeline", "Retry a failed pipeline.", id="string"),
        tool("retry_pipeline_job", "Retry a failed pipeline job.", id="string"),
    ]

    (finding,) = found("lookalike-tools", twins + others)

    assert set(finding.tools) == {"get_customer", "get_customer_info"}


@pytest.mark.parametrize(
    ("name", "text", "fires"),
    [
        ("current_conditions", "Get the current weather in a city.", True),
        ("get_weather_v2", "Gets the current weather for a city (new).", True),
        ("get_traffic", "Get the current traffic for a city.", False),
        ("set_weather", "Set the current weather for a city.", False),
    ],
)
def test_a_paraphrase_is_a_lookalike_and_a_sibling_is_not(name, text, fires):
    weather = tool("get_weather", "Get the current weather for a city.", city="string")

    assert bool(found("lookalike-tools", [weather, tool(name, text, city="string")])) == fires


@pytest.mark.parametrize("joint", [". ", " - ", " | "])
def test_waste_that_is_much_for_a_small_server_is_a_warning(joint):
    pitch = "this tool is part of the Acme suite, and needs a subscription and a key before use"
    tools = [tool(f"t{n}", f"Gives report {n}{joint}{pitch}") for n in range(8)]
    others = [tool(f"other{n}") for n in range(200)]

    assert severities("repeated-text", tools) == ["warning"]
    assert severities("repeated-text", tools + others) == ["note"]


def test_a_union_of_constants_is_an_enum():
    zones = {"type": "string", "oneOf": [{"const": f"Zone/{n}"} for n in range(60)]}
    before, after = schema(obj(zone=zones)), schema(obj(zone="string"))

    (finding,) = found("huge-enum", before)

    assert finding.severity == "warning"
    assert finding.tokens_saved == TokenCounter().total(before) - TokenCounter().total(after)
    assert found("huge-enum", schema(obj(event={"oneOf": [obj(id="string")] * 60}))) == []


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        (tool("update_user", hints=READS), ["warning"]),
        (tool("remove_user", hints=READS, userId="string"), ["warning"]),
        (tool("labels", hints=READS, action={"enum": ["list", "delete"]}), ["warning"]),
        (tool("edit_history", hints=READS), ["note"]),
        (tool("data_set_summary", hints=READS), ["note"]),
        (tool("audit_events", hints=READS, action={"enum": ["create", "delete"]}), []),
    ],
)
def test_a_write_marked_read_only_is_a_warning(definition, expected):
    assert severities("contradicting-hints", [definition]) == expected


@pytest.mark.parametrize(
    ("values", "dispatch", "mixed"),
    [
        (["list", "get", "create", "update"], ["warning"], ["warning"]),
        (["fast", "deep", "news", "images"], ["note"], []),
    ],
)
def test_a_mode_that_only_tunes_a_task_is_no_warning(values, dispatch, mixed):
    tools = [tool("crm", mode={"enum": values})]

    assert severities("dispatch-server", tools) == dispatch
    assert severities("mixed-operations", tools) == mixed


@pytest.mark.parametrize(
    "names", [("list_orders_open", "list_orders_closed"), ("sales_report", "churn_report")]
)
def test_a_family_may_differ_in_its_last_word_or_have_no_verb(names):
    shared = {"region": "string", "start": "string", "end": "string"}
    tools = [tool(name, hints=READS, **shared) for name in names]

    (family,) = families(as_catalog(tools).tools)

    assert tuple(tool.name for tool in family.tools) == names


@pytest.mark.parametrize(
    "text", ["TODO", "Helper function", "Processes data.", "This tool does things with the data."]
)
def test_a_placeholder_is_no_description(text):
    assert found("vague-description", [tool("process_data", text)])


def test_a_nested_string_can_be_loose():
    state = {"type": "string", "description": "One of: open, paid, void."}

    (finding,) = found("loose-string", schema(obj(filter=obj(state=state))))

    assert "edit_order.filter.state" in finding.message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("jira_delete_issue", "Delete an existing Jira issue."),
        ("stop_environment", "Stop an environment."),
        ("git_checkout", "Switches branches"),
        ("git_branch", "List Git branches"),
    ],
)
def test_a_plain_sentence_about_a_plain_tool_is_not_vague(name, text):
    tools = [tool(name, text)]

    assert found("vague-description", tools) == []


@pytest.mark.parametrize(
    ("text", "fires"),
    [
        ("Call `find_orders` first.", True),
        ("The id comes from the shop_list_orders tool.", True),
        ("Call `list_orders` first.", False),
        ("Use search_mail to find the receipt.", False),
        ("Use send_copy to get a copy.", False),
        ("Sort by start_date, or use read-only mode. See get_started.md.", False),
    ],
)
def test_only_what_reads_as_a_missing_tool_is_unknown(text, fires):
    shop = [tool("shop_cancel", text, send_copy="boolean"), tool("list_orders")]

    assert bool(found("unknown-tool", {"shop": shop, "mail": [tool("search_mail")]})) == fires


@pytest.mark.parametrize(
    "input_schema",
    [
        obj(note=NULLABLE) | {"required": ["note"]},
        obj(note=NULLABLE | {"description": "Pass null to clear it."}),
        obj(note=NULLABLE | {"default": "none yet"}),
    ],
)
def test_a_null_that_means_something_is_no_waste(input_schema):
    assert found("nullable-optional", schema(input_schema)) == []


def test_a_tool_s_description_can_give_null_a_meaning():
    text = "Set the page's media. Omitted parameters stay; null clears an override."

    assert found("nullable-optional", [tool("set_media", text, scheme=NULLABLE)]) == []


def test_whatever_slimming_removes_a_finding_names():
    bounded = {"type": "integer", "maximum": 2**53 - 1, "description": "\n    A.\n\n\n    B.  "}
    nodes = obj(order_id={"title": "Order Id"}, note={"default": None}, page=bounded)
    extras = {"$schema": "http://json-schema.org/draft-07/schema#", "$defs": {"Old": obj()}}
    tools = schema(nodes | extras)
    counter = TokenCounter()

    findings = [finding for finding in audit(tools).findings if finding.tokens_saved]

    slimmed = counter.total(tools) - counter.total(map(slim, tools))
    assert len({finding.rule for finding in findings}) == 6
    assert sum(finding.tokens_saved for finding in findings) == pytest.approx(slimmed, abs=2)
    assert not any(finding.tokens_saved for finding in audit(list(map(slim, tools))).findings)
