import base64
import io
import json
import random

import pytest
from PIL import Image

from tests.hosts.support import (
    EVERY_TYPE,
    ONE_PER_API,
    PDF,
    PNG,
    SETUPS,
    image,
)
from tests.servers.provider import Call, script
from tests.support import definition
from tooltax.hosts import Host
from tooltax.hosts.content import MAX_TEXT, Media, parts_of


@pytest.mark.parametrize("setup", [*ONE_PER_API, "chat-static"])
@pytest.mark.parametrize("failed", [False, True])
def test_every_content_type_reaches_the_model(provider, clients, setup, failed):
    tool = definition("show"), lambda: {"content": EVERY_TYPE, "isError": failed}
    provider.model = script([Call("show"), Call("show")])
    with Host(tool, **SETUPS[setup]) as host:
        clients.run(host, host.conversation(), "Hello")

    last = provider.requests[-1]
    for words in ("Words", "3 bytes of audio/wav", "file:///linked", "Inside"):
        assert words in last.results[0]
    sent = json.dumps(last.history)
    assert (PNG in sent, PDF in sent) == (not failed and setup != "chat-static",) * 2
    assert '"image/jpg' not in sent and "data:image/jpg" not in sent


def test_results_without_text_or_with_too_much():
    assert parts_of({"content": []}, media=True) == ["(The tool returned nothing.)"]
    assert parts_of({"structuredContent": {"a": 1}}, media=True) == ['{"a":1}']
    assert parts_of({"content": EVERY_TYPE[2:3]}, media=True) == [Media("image/png", PNG)]
    kept, note = parts_of({"content": [{"type": "text", "text": "x" * (MAX_TEXT + 7)}]}, media=True)
    assert len(kept) == MAX_TEXT and note.startswith("(7 more characters")


def shots(provider, clients, data, count=1, setup="claude-addition"):
    """Have the model take screenshots, and return the request that holds them."""
    tool = definition("shoot"), lambda: {"content": [{"type": "image", "data": data}]}
    provider.model = script([Call("shoot")] * count)
    with Host(tool, **SETUPS[setup]) as host:
        clients.run(host, host.conversation(), "Hello")
    return provider.requests[-1]


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
def test_a_tall_screenshot_is_scaled_for_claude_alone(provider, clients, kind):
    tall = image((400, 9000), kind)
    assert "400x9000 image is shown at 89x2000" in shots(provider, clients, tall).results[0]
    assert tall in json.dumps(shots(provider, clients, tall, setup="responses").history)


def test_images_stay_within_the_limit_for_many(provider, clients):
    request = shots(provider, clients, image((2400, 10)), count=21)
    assert json.dumps(request.history).count('"image/png"') == 21


@pytest.mark.parametrize(("setup", "kept"), [("claude-meta", 100), ("claude-addition", 102)])
def test_images_stop_at_the_number_that_a_request_may_hold(provider, clients, setup, kept):
    results = shots(provider, clients, PNG, count=102, setup=setup).results
    assert ["no room left" in result for result in results] == [False] * kept + [True] * (
        102 - kept
    )


def test_a_heavy_image_is_made_lighter():
    noise = image((1200, 1200), pixels=random.Random(0).randbytes(3 * 1200**2))
    _, shown = parts_of({"content": [{"type": "image", "data": noise}]}, media=True)
    assert len(shown.data) <= 5 * 1024 * 1024 < len(noise)
    assert Image.open(io.BytesIO(base64.b64decode(shown.data))).size == (1200, 1200)


def test_a_broken_image_is_named_and_not_sent(provider, clients):
    broken = base64.b64encode(b"\x89PNG\r\n\x1a\n....").decode()
    assert "cannot be shown" in shots(provider, clients, broken).results[0]


def test_files_stop_before_a_request_is_too_large(provider, clients):
    pdf = base64.b64encode(b"%PDF-1.7" + bytes(3_700_000)).decode()
    results = shots(provider, clients, pdf, count=7).results
    assert ["no room left" in result for result in results] == [False] * 5 + [True] * 2
