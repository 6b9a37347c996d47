"""Which tokenizer counts for a model. None is loaded until it has something to count."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from tooltax._util.cache import install_stamp
from tooltax.cost.word_cache import Memo, by_pieces
from tooltax.errors import TooltaxError

Count = Callable[[str], int]

_BPE_EXTENSION = "bpe_openai._bindings"
_ALONE_IN_GEMINI = re.compile(r"([_\d\x00]|\n+)")
_LIKELY_TOKEN = re.compile(
    r"[^\r\n0-9A-Za-z\x80-\U0010ffff]?"  # A word takes the space or mark before it.
    r"(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,4}|[\x80-\u1fff]{1,3}|[^\x00-\x7f])"
    r"|[0-9]{1,3}"
    r"| ?[!-/:-@\[-`{-~]{1,4}\n*"
    r"|\s{1,16}|."
)


@dataclass(frozen=True)
class Tokenizer:
    label: str
    is_estimate: bool
    stamp: str | None
    """Changes whenever the counts may."""
    load: Callable[[], Count]

    @cached_property
    def count(self) -> Count:
        return self.load()


@cache
def tokenizer_named(name: str) -> Tokenizer:
    if name.startswith("claude-"):
        family = name.removeprefix("claude-")
        if ctok := install_stamp("ctok"):
            return Tokenizer(
                f"ctok's Claude {family} tokenizer", False, ctok, partial(load_ctok, family)
            )
        label = f"a fit to ctok's Claude {family} tokenizer, which needs Python 3.12"
        stamp = f"{tokenizer_named('o200k').stamp} {install_stamp('tooltax.cost.estimate')}"
        return Tokenizer(label, True, stamp, partial(load_estimate, family))
    if name in ("o200k", "cl100k"):
        if bpe := install_stamp("bpe_openai"):
            return Tokenizer(name, False, bpe, partial(load_bpe, name))
        label = f"word lengths in place of {name}, which needs the bpe-openai package"
        return Tokenizer(label, True, install_stamp(__name__), lambda: count_by_length)
    o200k = tokenizer_named("o200k")
    if name == "gemini":
        label = f"{o200k.label}, adjusted to Gemini's tokenizer"
        return Tokenizer(label, True, o200k.stamp, _load_gemini)
    label = o200k.label if o200k.is_estimate else "o200k in place of the model's tokenizer"
    return Tokenizer(label, True, o200k.stamp, o200k.load)


def count_by_length(text: str) -> int:
    """Estimate OpenAI's count without its vocabulary, on platforms where bpe-openai has no wheel.

    The text is split about where o200k splits it, and a long piece counts as several.
    """
    return len(_LIKELY_TOKEN.findall(text))


@cache
def load_ctok(family: str) -> Count:
    import ctok

    # ctok counts a whole message, frame included.
    frame = ctok.token_count("a", family) - 1
    count = by_pieces(lambda text: ctok.token_count(text, family) - frame)
    return lambda text: count(text) if text else 0


def load_estimate(family: str) -> Count:
    from tooltax.cost.estimate import estimator

    return estimator(family, tokenizer_named("o200k").count)


def _load_gemini() -> Count:
    pieces = Memo(tokenizer_named("o200k").count)
    return lambda text: round(sum(map(pieces.__getitem__, _ALONE_IN_GEMINI.split(text))))


@cache
def load_bpe(name: str) -> Count:
    count: Count = _bpe_extension().tokenizer_for_encoding(f"{name}_base").count
    # The extension refuses half a surrogate pair.
    return lambda text: count(text.encode(errors="replace").decode())


def _bpe_extension() -> ModuleType:
    """Load only the compiled part of bpe-openai.

    Importing the package takes ten times as long and twice the memory, to build tables that
    counting does not use, and its wrapper refuses long texts.
    """
    if _BPE_EXTENSION not in sys.modules:
        package = find_spec("bpe_openai")
        spec = package and PathFinder.find_spec(_BPE_EXTENSION, package.submodule_search_locations)
        if spec is None or spec.loader is None:
            raise TooltaxError("The tokenizer is missing. Run: pip install 'bpe-openai<0.2'")
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules[_BPE_EXTENSION] = module
    return sys.modules[_BPE_EXTENSION]
