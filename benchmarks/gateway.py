"""The gateway beside other proxies, with the real catalogs on test servers.

    python -m benchmarks.gateway --data DIR [--compressor PROGRAM] [--ratel FOLDER]

PROGRAM comes with `pip install mcp-compressor`. FOLDER is where `npm install @ratel-ai/mcp-server`
was run.

Each catalog is served by a scripted server that answers at once, and one more server has the tool
that is called. Times are medians; a call's is the best of five. The first table is a legacy
client's over stdio; the second has only two small servers. Needs Linux or macOS.
"""

import itertools
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.sessions import SERVE_ON_HTTP, HttpSession, Session, write_config
from benchmarks.support import TOOLTAX, argument_parser, print_table
from tests.servers import scripted_command
from tests.support import definition, save_list
from tooltax._util.text import compact_json
from tooltax.cost.tokenizers import load_bpe

PEERS = [sys.executable, Path(__file__).with_name("gateway_peers.py")]
ECHO = definition("echo", "Return the text.", ["text"], {"readOnlyHint": True}, text="string")
HELLO = {"text": "hello"}
SECONDS_FOR_A_HANG = 5
TASKS = [
    "open a pull request for my branch",
    "find jira issues assigned to me",
    "read a file from disk",
    "take a screenshot of the page",
    "what time is it in Tokyo",
    "search the web for recent news",
    "add a task to my todo list",
    "run a query on the database",
    "show the commit history",
    "create a page in the team wiki",
    "list failed pipeline runs",
    "scrape a website",
    "remember a fact about a person",
    "look up documentation for a library",
    "comment on a merge request",
]
TEN_TOOLS = [
    *("github__get_file_contents", "github__create_pull_request", "github__search_code"),
    *("atlassian__jira_search", "filesystem__read_text_file", "git__git_status", "fetch__fetch"),
    *("playwright__browser_navigate", "brave-search__brave_web_search", "memory__search_nodes"),
]


class Proxy(NamedTuple):
    name: str
    command: list
    """The config's path is added to it."""
    call: Callable
    """From the echo tool's arguments to the params of `tools/call`."""
    search: str | None = None
    http: list | None = None
    """What follows the config to make it serve HTTP."""


def proxies(options):
    def through(tool, name, name_field="name", arguments_field="arguments"):
        return lambda given: {"name": tool, "arguments": {name_field: name, arguments_field: given}}

    serve = [*TOOLTAX, "serve", "--access", "read-write"]
    call = through("call_read_tool", "bench__echo")
    yield Proxy("tooltax", serve, call, "find_tools", SERVE_ON_HTTP)
    call = through("call_tool", "bench_echo")
    yield Proxy("FastMCP", [*PEERS, "fastmcp"], call, "search_tools", ["{port}"])
    if options.compressor:
        call = through("bench_invoke_tool", "echo", "tool_name", "tool_input")
        http = ["--transport", "streamable-http", "--port", "{port}"]
        yield Proxy("mcp-compressor", [options.compressor, "--config"], call, http=http)
    if options.ratel:
        command = ["node", Path(__file__).with_name("gateway_ratel.mjs"), options.ratel.resolve()]
        call = through("invoke_tool", "bench__echo", "toolId", "args")
        yield Proxy("Ratel", command, call, "search_tools")
    yield Proxy("bare SDK", [*PEERS, "sdk"], direct("bench__echo"), http=["{port}"])


def direct(name):
    return lambda given: {"name": name, "arguments": given}


RELAY = Proxy("byte relay", [*PEERS, "relay"], direct("echo"), http=["{port}"])


def call_ms(session, params, seconds):
    session.timed(itertools.repeat(params, 200), seconds / 3)
    return session.timed(itertools.repeat(params, 5000), seconds)[0]


def added_ms(session, proxy, unproxied, seconds):
    """Both are timed in turns, so that other load on the machine does not fall on one alone."""
    sides = [(session, proxy.call(HELLO)), (unproxied, direct("echo")(HELLO))]
    turns = [[call_ms(*side, seconds / 5) for side in sides] for _ in range(5)]
    through, alone = map(min, zip(*turns, strict=True))
    return through - alone


def large_ms(session, proxy):
    median, results = session.timed([proxy.call(HELLO | {"size": 10**7})] * 3, 1)
    assert len(compact_json(results[0])) > 10**7
    return median


def list_tokens(tools, instructions):
    fields = ("name", "description", "inputSchema")
    shown = [{field: tool[field] for field in fields if field in tool} for tool in tools]
    count = load_bpe("o200k")
    return count(compact_json(shown)) + count(instructions)


def measure(proxy, config, home, unproxied, seconds):
    with closing(Session([*proxy.command, config], home)) as session:
        tools, instructions, first_list = session.first_list()
        session.wait_until_idle()
        search = "none"
        if proxy.search:
            searches = [{"name": proxy.search, "arguments": {"query": task}} for task in TASKS]
            search_ms, replies = session.timed(searches, 2 * seconds)
            sizes = (len(compact_json(reply).encode()) for reply in replies)
            search = f"{search_ms:.1f} ms, {statistics.median(sizes) / 1000:.1f} kB"
        added = added_ms(session, proxy, unproxied, seconds)
        rate = session.calls_per_second(proxy.call(HELLO), seconds=seconds)
        memory = session.megabytes()
        large = large_ms(session, proxy)
    return [
        *(f"{list_tokens(tools, instructions):,}", f"{first_list:.2f} s", search),
        *(f"{added:.2f} ms", f"{rate:,.0f}", f"{large:,.0f} ms", f"{memory:.0f} MB"),
    ]


def each_way(proxy, config, home, unproxied, seconds):
    """What a call gains, and the time of a 10 MB result, for each transport and version."""
    for (kind, more), modern in itertools.product(
        [(Session, []), (HttpSession, proxy.http)], [False, True]
    ):
        if more is None:
            yield "not run"
            continue
        with closing(kind([*proxy.command, config, *more], home, modern=modern)) as session:
            try:
                session.first_list()
            except (RuntimeError, ValueError):
                yield "refused"
                continue
            if proxy.search:  # It may be building an index.
                session.wait_until_idle()
            added = added_ms(session, proxy, unproxied, seconds)
            yield f"{added:.2f} / {large_ms(session, proxy):,.0f}"


def first_list_despite(proxy, config, home):
    with closing(Session([*proxy.command, config], home)) as session:
        try:
            return f"{session.first_list(SECONDS_FOR_A_HANG)[2]:.2f} s"
        except TimeoutError:
            return f"none in {SECONDS_FOR_A_HANG} s"


def own_figures(proxy, config, hanging, home, calls):
    policy = home / "ten.toml"
    policy.write_text(f"listed = {json.dumps(TEN_TOOLS)}")
    with closing(Session([*proxy.command, config, "--policy", policy], home)) as session:
        tools, instructions, _ = session.first_list()
        assert all(key in compact_json(tools) for key in TEN_TOOLS)
        yield "List with ten listed tools", f"{list_tokens(tools, instructions):,} tokens"
        session.wait_until_idle()
        session.request("tools/call", {"name": proxy.search, "arguments": {"query": TASKS[0]}})
        session.calls_per_second(proxy.call(HELLO), calls=1000)
        yield "Memory with the index, from a warm cache", f"{session.megabytes():.0f} MB"
        session.calls_per_second(proxy.call(HELLO), calls=calls)
        yield f"Memory after {calls:,} more calls", f"{session.megabytes():.0f} MB"
    yield "First list when every server hangs", first_list_despite(proxy, hanging, home)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--compressor", type=Path, help="the mcp-compressor program")
    parser.add_argument("--ratel", type=Path, help="the folder with Ratel's node_modules")
    parser.add_argument("--seconds", type=float, default=1, help="for each timing")
    parser.add_argument("--calls", type=int, default=100_000, help="for the check of memory")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        catalogs = sorted((options.data.resolve() / "catalogs").glob("*.json"))
        servers = {path.stem: scripted_command(tools=path) for path in catalogs}
        servers["bench"] = scripted_command(tools=save_list(home / "echo.json", [ECHO]))
        config = write_config(home / "all.json", servers)
        hang = scripted_command("hang")
        one_hangs = write_config(home / "one.json", {"hung": hang, "bench": servers["bench"]})
        all_hang = write_config(home / "hanging.json", dict.fromkeys(servers, hang))

        unproxied = Session(servers["bench"], home)
        unproxied.first_list()
        everyone = list(proxies(options))
        rows = [
            [
                proxy.name,
                *measure(proxy, config, home, unproxied, options.seconds),
                first_list_despite(proxy, one_hangs, home),
            ]
            for proxy in everyone
        ]
        header = ["Proxy", "List, tokens", "First list", "A search", "Added to a call"]
        print_table([*header, "Calls/s", "10 MB", "Memory", "List if one hangs"], rows)
        # Before a single server, FastMCP would name the tools otherwise.
        pair = write_config(home / "two.json", dict.fromkeys(["bench", "other"], servers["bench"]))
        rows = [
            [proxy.name, *each_way(proxy, pair, home, unproxied, options.seconds)]
            for proxy in [*everyone, RELAY]
        ]
        unproxied.close()
        ways = ["stdio, legacy", "stdio, modern", "HTTP, legacy", "HTTP, modern"]
        print_table(["Added to a call / 10 MB, in ms", *ways], rows)
        figures = own_figures(everyone[0], config, all_hang, home, options.calls)
        print_table(["tooltax", ""], figures)


if __name__ == "__main__":
    main()
