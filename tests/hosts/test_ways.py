import json

import pytest

from tests.hosts.support import echoes
from tooltax import Policy, TooltaxError
from tooltax.hosts import Host
from tooltax.hosts.ways import choose_settings


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-sonnet-5-5", "anthropic deferred native"),
        ("claude-opus-4-8", "anthropic deferred native"),
        ("claude-opus-5-6", "anthropic deferred native"),
        ("claude-opus-4-7", "anthropic deferred signatures"),
        ("claude-sonnet-5-9", "anthropic deferred signatures"),
        ("claude-sonnet-5", "anthropic deferred signatures"),
        ("claude-haiku-4-5-20251001", "anthropic deferred signatures"),
        ("us.anthropic.claude-opus-5-v1:0", "anthropic deferred signatures"),
        ("claude-opus-4-1", "anthropic meta signatures"),
        ("gpt-5.4", "openai-responses deferred native"),
        ("gpt-5.2", "openai-responses meta signatures"),
        ("gemini-3.5-flash", "openai-chat meta signatures"),
        ("llama3.3:70b", "openai-chat meta signatures"),
        ("qwen3-30b-a3b", "openai-chat meta signatures"),
        ("smollm2:1.7b", "openai-chat growing signatures"),
    ],
)
def test_the_way_follows_from_the_model(model, expected):
    settings = choose_settings(Policy(), model)
    assert f"{settings.api} {settings.way} {settings.prefetch}" == expected


@pytest.mark.parametrize(
    ("tools", "options", "cause"),
    [
        ([], {}, "sources or functions"),
        ([echoes()], {}, "one by one"),
        (echoes(), {"prefetch": "off"}, "Unknown prefetch"),
        (echoes(), {"cache_ttl": "1 h"}, "Unknown cache_ttl"),
        (echoes(), {"way": "lazy"}, "Unknown way"),
        (echoes(), {"access": "all"}, "Unknown access"),
        (echoes(), {"model": "gpt-4o", "way": "deferred"}, "no deferred tools"),
        (echoes(), {"way": "growing"}, "tools change"),
    ],
)
def test_what_cannot_work_is_refused_at_once(tools, options, cause):
    with pytest.raises(TooltaxError, match=cause):
        Host(*tools, **options)


def test_a_few_small_tools_are_listed_whole_unless_told_otherwise():
    for options, way in (({}, "static"), ({"policy": Policy()}, "deferred")):
        with Host(*echoes(), **options) as host:
            assert host.way == way
            use = {"type": "tool_use", "id": "1", "name": "unknown", "input": {}}
            refusal = json.dumps(host.conversation().receive({"content": [use]}))
            assert ("find_tools" in refusal) == (way == "deferred")
