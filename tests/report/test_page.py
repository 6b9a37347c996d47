"""The audit's page, in a real browser."""

import json

import pytest

from tests.support import definition, run_tooltax, save_list
from tooltax.report.formats import dollars

HOSTILE = "</script><img src=x onerror=document.title='taken'>"


@pytest.fixture
def sources(tmp_path):
    many = [definition(f"tool_{n:02}", "Reads a thing. " * (n + 1), q="string") for n in range(30)]
    return [
        save_list(tmp_path / "big.json", many),
        save_list(tmp_path / "small.json", [definition(HOSTILE, HOSTILE * 20)]),
    ]


@pytest.fixture
def write(tmp_path):
    def written(*arguments):
        run_tooltax("audit", *arguments, "--format", "html", "-o", tmp_path / "a.html")
        return (tmp_path / "a.html").as_uri()

    return written


def report_of(*arguments):
    return json.loads(run_tooltax("audit", *arguments, "--format", "json").stdout)


def names(page):
    return page.locator("#tools summary:visible").all_text_contents()


def amounts(page, name):
    return page.locator(f"output[data-amount={name}]").all_text_contents()


def test_a_drill_narrows_the_findings_and_the_tools_and_says_so(page, sources, write):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(write(*sources))
    servers = report_of(*sources)["servers"]

    assert (len(requests), page.locator("img").count()) == (1, 0)
    assert HOSTILE in names(page)
    big, small = (tile.bounding_box() for tile in page.locator("#map .server").all())
    areas = big["width"] * big["height"] / (small["width"] * small["height"])
    assert areas == pytest.approx(servers[0]["tokens"] / servers[1]["tokens"], rel=0.01)

    page.get_by_role("button", name="small").press("Enter")
    assert names(page) == [HOSTILE]
    assert "only those of small" in page.locator("#drill:visible").text_content()
    shown = page.locator("#findings .item:visible").all()
    assert {finding.get_attribute("data-server") for finding in shown} == {"small"}

    page.keyboard.press("Escape")
    page.locator("#map .server").first.click()
    page.locator("#map [title^=tool_03]").click()
    parts = page.locator("#tools details[open]")
    assert parts.locator("dt").all_text_contents()[-1] == "q"
    sizes = map(int, parts.locator("dd").all_text_contents())
    assert sum(sizes) == servers[0]["per_tool"][3]["tokens"]

    page.get_by_role("button", name="Tool", exact=True).press("Enter")
    page.get_by_label("Filter").fill("BIG tool_1")
    assert names(page) == [f"tool_{n}" for n in range(10, 20)]


def test_the_calculator_agrees_with_the_command_and_with_its_inputs(page, tmp_path, write):
    # These are past 200,000 tokens, from where this model's prices double.
    huge = [definition(f"tool_{n}", "word " * 20_000) for n in range(11)]
    source = (save_list(tmp_path / "huge.json", huge), "--model", "gemini-2.5-pro")
    cost = report_of(*source, "--calls", 300, "--cold-starts", 7)["cost"]
    page.goto(write(*source))

    def set_task():
        page.get_by_label("Requests a task").fill("300")
        page.get_by_label("Cold starts").fill("7")

    set_task()
    assert amounts(page, "task") == [dollars(cost["cached"]), dollars(cost["deferred_cached"])]
    assert amounts(page, "uncached")[0] == dollars(200 * cost["uncached"])

    page.goto("about:blank")
    page.go_back()
    after_back = amounts(page, "month")
    page.get_by_label("Tasks a month").dispatch_event("input")
    assert amounts(page, "month") == after_back

    set_task()
    page.get_by_text("Prices, in dollars").click()
    page.get_by_label("Output price").fill("1")
    assert amounts(page, "task")[0] == dollars(cost["cached"])

    page.get_by_label("Cold starts").fill("0.5")
    assert page.get_by_role("alert").text_content().startswith("Cold starts a task must be a whole")
    assert set(amounts(page, "month")) == {"–"}


def test_the_page_fits_a_phone_prints_whole_and_needs_no_script(page, sources, write, tmp_path):
    config = tmp_path / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"gone": {"command": str(tmp_path / "a b/c")}}}))
    address = write(*sources, config)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(address)
    plain = page.context.browser.new_page(java_script_enabled=False)
    plain.goto(address)

    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert len(names(page)) < len(names(plain)) == 31
    assert amounts(plain, "month") == amounts(page, "month")
    page.emulate_media(media="print")
    assert names(page) == names(plain)
    html = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "gone (failed)" in html
    assert tmp_path.name not in html
    commands = page.locator("pre").all_text_contents()
    assert len(commands) == len(set(commands))
