import json

import pytest

from tests.results.support import id_in, issues, texts
from tests.support import definition
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.results import Display, compact
from tooltax.runtime import Caller, Functions, Toolbox, logging_to
from tooltax.sessions import LogReader, UsageLog
from tooltax.surface import Target

pytestmark = pytest.mark.anyio

TEXT = json.dumps(issues(300), indent=2)


def tracker(policy="", *, name="list_issues", shows="both", **fields):
    tool = definition(name, "List issues.") | {"outputSchema": {"type": "object"}} | fields
    policy = Policy.parse(f'access = "read-write"\nmode = "static"\n{policy}')
    return Toolbox(Functions([(tool, lambda: TEXT)]), policy, Target(display=Display(shows)))


async def listed(toolbox):
    return {tool["name"]: "outputSchema" in tool for tool in await toolbox.tools()}


@pytest.mark.parametrize(
    ("policy", "options"),
    [
        ("", {}),
        ("", {"name": "read_result"}),
        ("results = 500", {"shows": "script"}),
        ('results = "compact"\n[tools.list_issues]\nresults = "raw"', {}),
        ('results = "compact"', {"_meta": {"ui": {"resourceUri": "ui://issues"}}}),
    ],
)
async def test_when_nothing_changes(policy, options):
    toolbox, name = tracker(policy, **options), options.get("name", "list_issues")
    assert await listed(toolbox) == {name: True}
    assert texts(await toolbox.call(name)) == [TEXT]


@pytest.mark.parametrize(("shows", "keeps_schema"), [("both", False), ("content", True)])
async def test_an_output_schema_is_listed_only_while_it_holds(shows, keeps_schema):
    toolbox = tracker('results = "compact"', shows=shows)
    assert await listed(toolbox) == {"list_issues": keeps_schema}
    assert texts(await toolbox.call("list_issues")) == [compact(TEXT)]


@pytest.mark.parametrize("policy", ["results = 500", "[tools.list_issues]\nresults = 500"])
async def test_only_its_own_caller_reads_a_clipped_result(policy):
    toolbox = tracker(policy)
    assert "read_result" in await listed(toolbox)
    [clipped] = texts(await toolbox.call("list_issues", {}, Caller("ann")))
    arguments = {"id": id_in(clipped), "select": "[150].number"}
    assert texts(await toolbox.call("read_result", arguments, Caller("ann"))) == ["1150"]
    assert (await toolbox.call("read_result", arguments, Caller("bo")))["isError"]


async def test_the_usage_log_counts_results():
    toolbox, log = tracker("results = 500"), UsageLog()
    toolbox.listeners.append(logging_to(log))
    await toolbox.call("list_issues")
    log.close()
    [call] = LogReader()
    assert 400 < call.result_tokens <= 500 < 10_000 < call.raw_tokens


@pytest.mark.parametrize("line", ['results = "small"', "results = 0", "tools.a.results = true"])
def test_a_bad_setting_is_refused(line):
    with pytest.raises(TooltaxError, match=r'results`? must be "raw"'):
        Policy.parse(line)
