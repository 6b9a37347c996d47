"""So many tools are loaded up front that cost and selection suffer."""

from collections import Counter
from collections.abc import Iterator

from tooltax._util.text import plural
from tooltax.analysis import FEW_TOKENS, FEW_TOOLS
from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.wording import few_names
from tooltax.cost import Deferral

# More tools than this, and who says that it is too many. docs/rules.md has the sources.
_GUIDANCE = (
    (50, " Anthropic reports worse selection past 30 to 50."),
    (30, " Anthropic reports worse selection past 30 to 50; OpenAI suggests under 20."),
    (19, " OpenAI suggests under 20 at the start of a turn."),
)


def is_large(tools: int, tokens: int) -> bool:
    return tools > FEW_TOOLS or tokens > FEW_TOKENS


def check(context: RuleContext) -> Iterator[Finding]:
    for group in context.groups:
        meter = context.meter.for_default(group.source.model) if group.source else context.meter
        counter, sizes = meter.counter, [count.total for count in meter.tools(group.loaded)]
        if not is_large(len(sizes), sum(sizes)):
            continue
        weights: Counter[str] = Counter()
        for tool, size in zip(group.loaded, sizes, strict=True):
            weights[tool.server] += size
        heaviest = [name for name, _ in weights.most_common(2)]
        tokens, deferral = counter.overhead + sum(sizes), Deferral.typical(counter, sizes)
        guidance = next((words for limit, words in _GUIDANCE if len(sizes) > limit), "")
        first = f", starting with {few_names(heaviest)}" if len(weights) > 1 else ""
        unit = "of definitions" if group.source else "a request"
        yield context.finding(
            "warning" if len(sizes) > _GUIDANCE[0][0] else "note",
            group.name,
            f"{plural(len(sizes), 'tool')} to load up front{group.in_client}: "
            f"{tokens:,} tokens {unit}.{guidance}",
            f"Shorten them, defer them behind a search, or drop the unused{first}.",
            tokens_saved=max(tokens - deferral.upfront - deferral.found, 0),
        )
