"""Sessions on real catalogs and real results, each run direct and then after `install --yes`."""

import json
import random
import re
from dataclasses import dataclass, field

from jsonschema import Draft202012Validator

from tests.real_clients.machine import Step
from tests.results.support import real_results, result_of

# With many more, Gemini CLI begins to drop old results from the direct session.
_CALLS = 12
_REPO = {"owner": "acme", "repo": "shop"}
_EVERYDAY = [
    Step("github", "list_issues", _REPO),
    Step("github", "issue_read", _REPO | {"method": "get", "issue_number": 7}),
    Step("notion", "API-post-search", {"query": "checkout"}),
    Step("playwright", "browser_navigate", {"url": "http://localhost:3000"}),
    Step("playwright", "browser_snapshot"),
    Step("git", "git_status", {"repo_path": "."}),
    Step("git", "git_log", {"repo_path": "."}),
    Step("git", "git_commit", {"repo_path": ".", "message": "Fix the checkout"}),
    Step("playwright", "browser_navigate", {"url": "http://localhost:3000/checkout"}),
    Step("github", "add_issue_comment", _REPO | {"issue_number": 7, "body": "Fixed."}),
    Step("github", "list_pull_requests", _REPO),
    Step("context7", "resolve-library-id", {"query": "forms", "libraryName": "react"}),
]


@dataclass
class Workload:
    tools: dict
    """By server."""
    steps: list
    results: list = field(default_factory=list)
    """As a replay server takes them."""

    def compare(self, machine, *, remote=False, audit=False):
        entries = {
            name: machine.server(name, tools, self.results, remote=remote)
            for name, tools in self.tools.items()
        }
        return machine.compare(self.steps, machine.allow(entries), audit=audit)


def catalog(data, name):
    return json.loads((data / "catalogs" / f"{name}.json").read_bytes())["tools"]


def definitions(data):
    """An everyday task on eight whole catalogs. Each result is one word."""
    servers = [*(step.server for step in _EVERYDAY), "filesystem", "memory", "supabase"]
    return Workload({name: catalog(data, name) for name in servers}, _EVERYDAY)


def first_writes(data):
    """The worst case for brief mode: one server of middling size, and only tools that write."""
    steps = [
        Step("playwright", "browser_navigate", {"url": "http://localhost:3000"}),
        Step("playwright", "browser_type", {"target": "e1", "text": "socks"}),
        Step("playwright", "browser_press_key", {"key": "Enter"}),
        Step("playwright", "browser_click", {"target": "e2"}),
        Step("playwright", "browser_close"),
    ]
    return Workload({"playwright": catalog(data, "playwright")}, steps)


def first_writes_among_many(data):
    """The same calls beside seven other servers, whose saving must not be spent on them."""
    return Workload(definitions(data).tools, first_writes(data).steps)


def small_servers(data):
    """The worst case for clipping: nothing to shorten, so `read_result` is only a cost."""
    steps = [step for step in _EVERYDAY if step.server == "git"]
    return Workload({name: catalog(data, name) for name in ("git", "memory", "time")}, steps)


def github_results(data):
    """Logged calls to GitHub's server. Only the tools that are called are listed."""
    tools = {f"mcp__github__{tool['name']}": tool for tool in catalog(data, "github")}
    logged = [
        (tool["name"], result)
        for result in _large_results(data)
        if (tool := tools.get(result["tool"]))
        and Draft202012Validator(tool["inputSchema"]).is_valid(result["arguments"])
    ]
    workload = _replayed("github", random.Random(0).sample(logged, _CALLS))
    called = {step.tool for step in workload.steps}
    workload.tools["github"] = [tool for tool in tools.values() if tool["name"] in called]
    return workload


def any_results(data, seed):
    """Logged calls to any server, whose tools are given empty definitions."""
    drawn = random.Random(seed).sample(_large_results(data), _CALLS)
    named = [(result["tool"].split("__")[-1][-40:], result) for result in drawn]
    workload = _replayed("work", named)
    schema = {"type": "object", "properties": {}, "additionalProperties": True}
    workload.tools["work"] = [{"name": name, "inputSchema": schema} for name in dict(named)]
    return workload


def _large_results(data):
    """Returns those that Claude Code, Gemini CLI and opencode all show whole.

    Gemini CLI refuses a result that is a bare JSON array, so direct that would cost nothing.
    """
    return [
        result
        for result in real_results(data)
        if 10_000 < len(result["text"]) < 40_000 and not re.match(r'\s*\[\s*[{["]', result["text"])
    ]


def _replayed(server, named):
    steps, results = [], []
    for tool, result in named:
        needs = [value for value in result["used"] if value in result["text"]]
        steps.append(Step(server, tool, result["arguments"], needs))
        results.append([tool, result_of(result["text"])])
    return Workload({}, steps, results)
