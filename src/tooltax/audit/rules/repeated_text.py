"""The same sentences are paid for again in tool after tool."""

import re
from collections import Counter
from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import in_quotes
from tooltax.catalog import Json, Server, Tool
from tooltax.schema import Path, properties

_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+|(?<=[。！？])|(?<=\w) [-\u2013\u2014|] "
)
_LABEL = re.compile(r"(?:[\s*`-]|:param )*+(\w++)[*`]*+ ?[:(-]")
_SHORTEST_SENTENCE = 30
_FEWEST_TOOLS = 3
# Tools that share a parameter rightly share its description, so that takes more.
_FEWEST_PARAMETERS = 5
_WORTH_A_NOTE = 100
_DESCRIPTION = ("description",)


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        if finding := _check_server(context, server):
            yield finding


def _check_server(context: RuleContext, server: Server) -> Finding | None:
    texts = [{path: _sentences(text, tool) for path, text in _texts(tool)} for tool in server.tools]
    uses = Counter(part for own in texts for part in {p for text in own.values() for p in text})
    cuts = [
        (tool, cut)
        for tool, own in zip(server.tools, texts, strict=True)
        if (cut := {path: gone for path in own if (gone := _repeats(path, own[path], uses))})
    ]
    moved = Counter(part for _, cut in cuts for gone in cut.values() for part in gone)
    if not moved:
        return None
    before, after = [tool for tool, _ in cuts], [_without(*pair) for pair in cuts]
    saved = context.saving(before, after, beside=" ".join(moved))
    if saved < _WORTH_A_NOTE:
        return None
    worst = max(moved, key=lambda sentence: len(sentence) * moved[sentence])
    return context.finding(
        context.severity_of_waste(server.name, saved),
        server.name,
        f"{len(cuts):,} tools repeat text; {uses[worst]:,} say {in_quotes(worst)}",
        "Say it once, in the server's instructions.",
        [Place(tool.name, next(iter(cut))) for tool, cut in cuts],
        saved,
    )


def _texts(tool: Tool) -> Iterator[tuple[Path, str]]:
    yield _DESCRIPTION, tool.description
    for name, node in properties(tool.input_schema).items():
        if isinstance(node, dict) and isinstance(text := node.get("description"), str):
            yield ("inputSchema", "properties", name, "description"), text


def _sentences(text: str, tool: Tool) -> list[str]:
    """Split a text into sentences, skipping the `name: meaning` lines of its parameters."""
    names = properties(tool.input_schema)
    lines = [
        line
        for line in text.split("\n")
        if not ((label := _LABEL.match(line)) and label[1] in names)
    ]
    return [part.strip() for line in lines for part in _SENTENCE_BREAK.split(line) if part.strip()]


def _repeats(path: Path, sentences: list[str], uses: Counter[str]) -> list[str]:
    """Pick the sentences that can move out of a text, and leave one that says what it is."""
    fewest = _FEWEST_TOOLS if path == _DESCRIPTION else _FEWEST_PARAMETERS
    has_own = path == _DESCRIPTION and any(uses[sentence] < fewest for sentence in sentences)
    movable = sentences if has_own else sentences[1:]
    return [part for part in movable if uses[part] >= fewest and len(part) >= _SHORTEST_SENTENCE]


def _without(tool: Tool, cut: dict[Path, list[str]]) -> Tool:
    definition = tool.definition
    for path, sentences in cut.items():
        definition = _edited(definition, path, sentences)
    return Tool(tool.server, definition)


def _edited(holder: Json, path: Path, sentences: list[str]) -> Json:
    key = str(path[0])
    if len(path) > 1:
        return holder | {key: _edited(holder[key], path[1:], sentences)}
    gone = set(sentences)
    lines = [
        " ".join(part for part in _SENTENCE_BREAK.split(line) if part.strip() not in gone)
        for line in holder[key].split("\n")
    ]
    return holder | {key: "\n".join(lines).strip()}
