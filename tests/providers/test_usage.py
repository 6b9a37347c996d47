from tooltax.providers import Api, Usage, read_usage


def test_usage_counts_cached_tokens_once_in_every_api():
    replies = {
        Api.ANTHROPIC: {
            "usage": {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
        },
        Api.OPENAI_CHAT: {
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 5,
                "prompt_tokens_details": {"cached_tokens": 90},
            }
        },
        Api.OPENAI_RESPONSES: {
            "usage": {
                "input_tokens": 100,
                "output_tokens": 5,
                "input_tokens_details": {"cached_tokens": 90, "cache_write_tokens": None},
            }
        },
        Api.GEMINI: {
            "usageMetadata": {
                "promptTokenCount": 100,
                "cachedContentTokenCount": 90,
                "candidatesTokenCount": 2,
                "thoughtsTokenCount": 3,
            }
        },
    }
    for api, reply in replies.items():
        assert read_usage(reply, api) == Usage(100, 5, cache_read=90)
        assert read_usage({"usage": None}, api) is None
    assert Usage(1, 2) + Usage(3, 4, 1) == Usage(4, 6, 1)


def test_thinking_that_only_the_total_shows_counts_as_output():
    chat = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 905}
    assert read_usage({"usage": chat}, Api.OPENAI_CHAT) == Usage(100, 805)
    assert read_usage({"usage": chat | {"total_tokens": 0}}, Api.OPENAI_CHAT) == Usage(100, 5)
    responses = {"input_tokens": 100, "total_tokens": 160}
    assert read_usage({"usage": responses}, Api.OPENAI_RESPONSES) == Usage(100, 60)
