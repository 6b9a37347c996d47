import click
import pytest
from hypothesis import given, strategies as st

from tooltax.cli import options
from tooltax.providers import DEFAULT_MODEL, Api, Provider, model_profile


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("claude-opus-4-1@20250805", "claude-opus-4-1"),
        ("anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
        ("claude-sonnet-4-0", "claude-sonnet-4"),
        ("claude-4-sonnet-20250514", "claude-sonnet-4"),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku"),
        (" Claude-Opus-5[1m] ", "claude-opus-5"),
        ("gpt-4o-mini-2024-07-18", "gpt-4o-mini"),
        ("ft:gpt-4.1-2025-04-14:acme::abc123", "gpt-4.1"),
        ("openai/gpt-5.4", "gpt-5.4"),
        ("models/gemini-2.0-flash-001", "gemini-2.0-flash"),
    ],
)
def test_dated_and_prefixed_ids_are_known(model, name):
    profile = model_profile(model)
    assert (profile.name, profile.known, profile.id) == (name, True, model.strip())
    assert profile.near_miss is None
    assert profile.source.startswith("https://")


@pytest.mark.parametrize(
    ("model", "relative"),
    [
        ("claude-sonnet-7", "claude-sonnet-5-5"),
        ("claude-opus-6-1", "claude-opus-5-5"),
        ("gpt-7-nova", "gpt-6.2-sol"),
        ("gpt-5.7", "gpt-5.6"),
        ("gpt-5.2-chat", "gpt-5.2"),
        ("gpt-4o-audio-preview", "gpt-4o"),
        ("gemini-5-pro", "gemini-4-argon"),
        ("gemini-2.5-flash-preview-05-20", "gemini-2.5-flash"),
    ],
)
def test_an_unknown_id_borrows_from_its_family(model, relative):
    traits = ("provider", "tokenizer", "layout", "hidden_prompt", "defers", "cache_minimum")
    profile, known = model_profile(model), model_profile(relative)
    assert not profile.known
    assert [getattr(profile, t) for t in traits] == [getattr(known, t) for t in traits]


def test_a_slip_is_noticed_and_a_foreign_model_is_not_one():
    assert model_profile("claude-sonet-5-5").near_miss == "claude-sonnet-5-5"
    local = model_profile("qwen3:8b")
    assert (local.provider, local.api, local.near_miss) == (Provider.OTHER, Api.OPENAI_CHAT, None)


@pytest.mark.parametrize(
    ("model", "defers", "temperature"),
    [
        ("claude-opus-4-1", False, True),
        ("claude-haiku-4-5", True, True),
        ("claude-opus-4-7", True, False),
        ("claude-sonnet-5-5", True, False),
        ("gpt-4.1", False, True),
        ("gpt-5.2", False, False),
        ("gpt-5.4", True, False),
    ],
)
def test_what_a_model_takes(model, defers, temperature):
    profile = model_profile(model)
    taken = (profile.defers, profile.takes_temperature)
    assert taken == (defers, temperature)


def test_the_default_is_the_one_that_the_help_names():
    (option,) = click.command()(options.model(lambda model: None)).params
    assert model_profile().id == DEFAULT_MODEL
    assert DEFAULT_MODEL in option.help


@given(st.text())
def test_any_id_gets_a_profile(model):
    assert model_profile(model).id


def test_the_one_recent_openai_model_without_tool_search_does_not_defer():
    assert model_profile("gpt-5.4-mini").defers
    assert not model_profile("gpt-5.4-nano-2026-03-17").defers


@pytest.mark.parametrize(
    ("model", "minimum"),
    [("claude-sonnet-5-5", 512), ("claude-haiku-5-5", 512), ("claude-sonnet-5", 1024)],
)
def test_cache_minimums_are_those_that_anthropic_lists(model, minimum):
    assert model_profile(model).cache_minimum == minimum
