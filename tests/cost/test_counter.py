import json
import subprocess
import sys

import pytest
from hypothesis import given, settings, strategies as st

from benchmarks.tokens import estimate_errors
from tests.strategies import wild_schemas
from tests.support import definition
from tooltax.cost import TokenCounter, ToolTokens, characters, count_request, prices_of
from tooltax.cost.tokenizers import load_ctok, load_estimate
from tooltax.providers import wire_tools

needs_ctok = pytest.mark.skipif(sys.version_info < (3, 12), reason="ctok needs Python 3.12")
MODELS = ["claude-sonnet-5-5", "gpt-5.4", "gemini-4-argon", "gemini-2.0-flash", "qwen3:8b"]
TOOLS = [
    definition("find_order", "Find an order by its number.", required=["number"], number="string"),
    definition("ping"),
]


@pytest.mark.parametrize("model", MODELS)
def test_the_total_is_the_parts_and_the_overhead_once(model):
    counter = TokenCounter(model)
    order, ping = counter.tools(TOOLS)
    assert min(order.name, order.description, order.schema) > 0
    assert ping.description == 0
    assert counter.total(TOOLS) == counter.overhead + sum([order, ping], ToolTokens()).total
    assert counter.total([]) == counter.text("") == 0


@pytest.mark.parametrize("model", MODELS)
def test_the_total_is_what_the_tools_add_to_a_request(model):
    counter = TokenCounter(model)
    key = {"gemini": "contents", "openai-responses": "input"}.get(counter.api, "messages")
    bare = {"model": model, key: []}
    loaded = bare | {"tools": wire_tools(TOOLS, counter.api)}
    added = count_request(loaded, counter.api).tokens - count_request(bare, counter.api).tokens
    assert added == counter.total(TOOLS)


def test_only_what_reaches_the_model_counts():
    unseen = {"outputSchema": {"type": "object"}, "_meta": {"a": "b"}, "title": "Find", "icons": []}
    assert TokenCounter().tools([TOOLS[0] | unseen]) == TokenCounter().tools(TOOLS[:1])


def test_an_estimate_says_so():
    assert not TokenCounter("gpt-4o").is_estimate
    assert TokenCounter().is_estimate == (sys.version_info < (3, 12))
    for model in ("gemini-4-argon", "qwen3:8b", "gpt-9"):
        assert TokenCounter(model).is_estimate
        assert TokenCounter(model).method.startswith("estimate")


def test_a_repeat_loads_no_tokenizer_and_no_price_list():
    script = f"""
import sys
from tooltax.cost import TokenCounter, prices_of
print(TokenCounter().total({TOOLS}), TokenCounter("gpt-4o").total({TOOLS}), prices_of())
print(sorted(sys.modules.keys() & {{"ctok", "bpe_openai._bindings", "genai_prices", "httpx2"}}))
"""
    first = f"{TokenCounter().total(TOOLS)} {TokenCounter('gpt-4o').total(TOOLS)} {prices_of()}"
    repeat = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert repeat.stdout.splitlines() == [first, "[]"], repeat.stderr


@pytest.mark.filterwarnings("ignore:open_binary is deprecated")
def test_openai_counts_are_those_of_the_public_encoder():
    text = "Größe: 12,345 条 <|endoftext|>\n\n// done"
    ours = TokenCounter("gpt-4o").text(text)
    import bpe_openai

    assert ours == len(bpe_openai.get_encoding("o200k_base").encode_ordinary(text))


AWKWARD = [*"abZs t'\"\\\n\t.,_:{}-19é’。文яก😀\u0301\u200d\x00\x07\r\ue000\ufdd0\u00a0\ud800"]
texts = st.lists(st.sampled_from([*AWKWARD, "the", "URLS", "ll", " ", ", "]), max_size=25).map(
    "".join
)


@needs_ctok
@pytest.mark.parametrize("family", ["3.0", "4.7", "4.8"])
@settings(max_examples=400)
@given(text=texts | st.text(min_size=1))
def test_counting_by_pieces_is_exact(family, text):
    import ctok

    frame = ctok.token_count("a", family) - 1
    assert load_ctok(family)(text) == (ctok.token_count(text, family) - frame if text else 0)


@needs_ctok
@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "claude-sonnet-5-5"])
def test_the_estimate_is_close_on_real_catalogs(data, model):
    each, total = estimate_errors(data, model)
    assert max(map(abs, each)) < 0.10
    assert abs(total) < 0.05


@pytest.mark.parametrize(
    ("text", "by_ctok"),
    [
        ("根据订单编号查询订单的状态、收货地址和付款记录。如果找不到订单，则返回错误信息。", 40),
        ("Возвращает состояние заказа, адрес доставки и историю платежей по его номеру.", 30),
        ("注文番号を指定して、注文の状態、配送先の住所、支払いの履歴を取得します。", 34),
        ("주문 번호로 주문 상태와 배송 주소, 결제 내역을 조회합니다.", 34),
    ],
)
def test_the_estimate_holds_for_other_scripts(text, by_ctok):
    assert load_estimate("4.8")(text) == pytest.approx(by_ctok, rel=0.2)


def test_the_estimate_of_emoji_is_rough_but_grows_with_them():
    assert load_estimate("4.8")("✅📦🚚" * 20) == pytest.approx(140, rel=0.35)


def test_characters_match_the_published_figure(data):
    tools = json.loads((data / "catalogs" / "filesystem.json").read_bytes())["tools"]
    assert characters(tools) == 8001


@pytest.mark.parametrize("model", MODELS[:3])
def test_hostile_definitions_are_counted(model):
    def level(n):
        return {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abcdefgh"}}

    bomb = {"$ref": "#/$defs/d0", "$defs": {f"d{n}": level(n) for n in range(500)}}
    nested = {"type": "string"}
    for _ in range(45):
        nested = {"type": ["object", "array"], "description": "d", "items": nested}
    hostile = [
        definition("word", "a" * 1_000_000),
        definition("marks", "e" + "\u0301\u0316" * 50_000),
        definition("special", "<|endoftext|> <|im_start|> \ud800"),
        {"name": "bomb", "inputSchema": bomb},
        definition("deep", a=nested),
    ]
    assert all(0 < count.total < 2_000_000 for count in TokenCounter(model).tools(hostile))


@given(wild_schemas)
def test_any_schema_is_rendered(schema):
    for model in MODELS:
        assert (
            "tool" in TokenCounter(model).style.render({"name": "tool", "inputSchema": schema})[0]
        )
