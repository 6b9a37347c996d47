import pytest

from tooltax.cost import prices_of
from tooltax.errors import TooltaxError
from tooltax.providers import Usage


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "gpt-4o", "gpt-5.4", "gemini-2.5-pro"])
@pytest.mark.parametrize("size", [10_000, 200_000, 200_001, 900_000])
def test_a_response_costs_what_genai_prices_says(model, size):
    import genai_prices

    theirs = genai_prices.Usage(
        input_tokens=size, output_tokens=70, cache_read_tokens=5000, cache_write_tokens=2000
    )
    expected = float(genai_prices.calc_price(theirs, model).total_price)
    for _ in ("looked up", "cached"):
        assert prices_of(model).charge(Usage(size, 70, 5000, 2000)) == pytest.approx(expected)


def test_a_prefixed_id_is_priced_and_an_unknown_or_local_one_is_not():
    assert prices_of("anthropic/claude-sonnet-4.5") == prices_of("claude-sonnet-4-5")
    for model in ("claude-sonet-5-5", "deepseek-r1:8b", "gpt-oss:20b", "nothing") * 2:
        assert prices_of(model) is None


def test_a_given_price_keeps_the_listed_window():
    given = prices_of("gpt-4o", "3,12")
    assert (given.at(1).input, given.at(1).output, given.at(1).cache_read) == (3, 12, 3)
    assert given.context_window == 128_000


@pytest.mark.parametrize("text", ["", "two", "-1", "nan", "inf", "1,2,3,4,5", "output=1", "x=1"])
def test_a_bad_price_shows_the_form(text):
    with pytest.raises(TooltaxError, match=r"--price: .* 2,10,0\.1,2\.5"):
        prices_of("my-model", text)


def test_gemini_has_a_window_where_the_price_list_lacks_one():
    assert prices_of("gemini-2.5-pro").context_window == 1_048_576
