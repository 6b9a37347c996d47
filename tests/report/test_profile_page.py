"""The timelines on profile's page, in a browser without scripts."""

from tests.sessions.traces import TOOLS, body, rows, write_lines
from tooltax.profile import profile
from tooltax.providers import Api
from tooltax.report.profile import render_profile

MARKUP = "<img src=x>" + "W" * 80


def open_page(page, tmp_path, bodies):
    html = render_profile(profile(write_lines(tmp_path / "log.jsonl", bodies), timelines=9), "html")
    plain = page.context.browser.new_page(
        java_script_enabled=False, viewport={"width": 390, "height": 800}
    )
    plain.set_content(html)
    assert plain.evaluate("document.documentElement.scrollWidth") == 390
    assert plain.evaluate("[...document.querySelectorAll('table')].every(t => t.offsetWidth < 390)")
    return plain, html


def test_a_bar_shows_what_came_in_and_never_its_text(page, tmp_path):
    results = [rows(20), rows(300), rows(5)]
    bodies = [body(Api.OPENAI_CHAT, "A private task", results[:turns]) for turns in range(4)]
    bodies[3]["tools"].reverse()
    bodies[3]["messages"][-2]["tool_calls"][0]["function"]["name"] = MARKUP
    plain, html = open_page(page, tmp_path, bodies)
    bars, panel = plain.get_by_role("radio"), plain.locator(".panel:visible")
    assert bars.count() == 4 and plain.locator("input.miss").count() == 1
    assert f"{TOOLS[0]} (1 result)\t2,100" in panel.inner_text()  # The largest step is open.
    bars.nth(3).click()
    assert "Request 4 missed the cache" in panel.inner_text() and MARKUP in panel.inner_text()
    assert plain.evaluate("document.documentElement.scrollWidth") == 390
    plain.keyboard.press("ArrowLeft")
    assert panel.inner_text().startswith("Request 3:")
    plain.set_viewport_size({"width": 700, "height": 800})
    assert plain.evaluate("[...document.querySelectorAll('table')].every(t => t.offsetWidth < 700)")
    assert "--verbose" not in html
    assert "private task" not in html and "is in order" not in html and "<img" not in html


def test_a_long_session_has_several_requests_in_a_bar(page, tmp_path):
    bodies = [body(Api.OPENAI_CHAT, results=["ok"] * turns) for turns in range(101)]
    plain, _ = open_page(page, tmp_path, bodies)
    assert plain.get_by_role("radio").count() == 51
    plain.get_by_role("radio").nth(1).click()
    text = plain.locator(".panel:visible").inner_text()
    assert text.startswith("Requests 3 to 4:") and "(2 results)" in text
