"""The HTML report, in a real browser."""

import json

from tests.support import definition, run_tooltax, save_list
from tooltax.report.formats import dollars

HOSTILE = "</script><img src=x onerror=document.title='taken'>"


def test_the_page_works_by_keyboard_and_agrees_with_the_command(page, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    many = [definition(f"tool_{n:02}", "Reads a thing. " * (n + 1)) for n in range(30)]
    sources = [
        save_list(tmp_path / "big.json", many),
        save_list(tmp_path / "small.json", [definition(HOSTILE, HOSTILE * 20)]),
    ]
    run_tooltax("audit", *sources, "--format", "html", "-o", tmp_path / "a.html")
    task = ("--calls", 300, "--cold-starts", 7)
    report = json.loads(run_tooltax("audit", *sources, *task, "--format", "json").stdout)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "a.html").as_uri())
    names = page.locator("#tools tbody td:nth-child(2)")

    assert (len(requests), page.locator("img").count()) == (1, 0)
    assert HOSTILE in names.all_text_contents()

    page.wait_for_selector("#map button")
    big, small = (tile.bounding_box() for tile in page.locator("#map button").all())
    areas = big["width"] * big["height"] / (small["width"] * small["height"])
    assert round(areas / (report["servers"][0]["tokens"] / report["servers"][1]["tokens"]), 2) == 1

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert (names.count(), names.first.text_content()) == (30, "tool_29")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Tool", exact=True).press("Enter")
    page.get_by_label("Filter").fill("BIG tool_1")
    assert names.all_text_contents() == [f"tool_{n}" for n in range(10, 20)]

    page.get_by_label("Calls").fill("300")
    page.get_by_label("Cold starts").fill("7")
    for way in ("uncached", "cached", "deferred"):
        assert page.locator(f"output[name={way}]").text_content() == dollars(report["cost"][way])
