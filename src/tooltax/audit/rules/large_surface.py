"""So many tools are loaded up front that cost and selection suffer."""

from collections import Counter
from collections.abc import Iterator

from tooltax._util.text import plural
from tooltax.audit.findings import Finding
from tooltax.audit.measurement import FEW_TOKENS, FEW_TOOLS
from tooltax.audit.rules.scope import Scope
from tooltax.audit.rules.wording import some
from tooltax.cost import Deferral

# More tools than this, and who says that it is too many. docs/rules.md has the sources.
_GUIDANCE = (
    (50, " Anthropic reports worse selection past 30 to 50."),
    (30, " Anthropic reports worse selection past 30 to 50; OpenAI suggests under 20."),
    (19, " OpenAI suggests under 20 at the start of a turn."),
)


def is_large(tools: int, tokens: int) -> bool:
    return tools > FEW_TOOLS or tokens > FEW_TOKENS


def check(scope: Scope) -> Iterator[Finding]:
    counter = scope.context.counter
    for setup in scope.setups:
        sizes = [scope.tokens([tool]) for tool in setup.loaded]
        if not is_large(len(sizes), sum(sizes)):
            continue
        weights: Counter[str] = Counter()
        for tool, size in zip(setup.loaded, sizes, strict=True):
            weights[tool.server] += size
        heaviest = [name for name, _ in weights.most_common(2)]
        tokens, deferral = counter.overhead + sum(sizes), Deferral.typical(counter, sizes)
        guidance = next((words for limit, words in _GUIDANCE if len(sizes) > limit), "")
        first = f", starting with {some(heaviest)}" if len(weights) > 1 else ""
        untrimmed = " before the gateway trims them" if setup.unlisted else ""
        yield scope.finding(
            "warning" if len(sizes) > _GUIDANCE[0][0] else "note",
            setup.name,
            f"{plural(len(sizes), 'tool')} to load up front{setup.where}: "
            f"{tokens:,} tokens a request{untrimmed}.{guidance}",
            f"Defer them behind a search, or drop the unused{first}.",
            tokens_saved=max(tokens - deferral.upfront - deferral.found, 0),
        )
