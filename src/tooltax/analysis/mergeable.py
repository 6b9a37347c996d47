"""Tools of one server that differ only by a filter or share most parameters."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tooltax._util.text import name_words
from tooltax.analysis.verbs import guess_effect, main_verb
from tooltax.catalog import Json, Tool, selectors
from tooltax.policy import Merge
from tooltax.schema import choices, parameters

_FILTER_WORDS = frozenset({"by", "for", "with", "from", "in"})
_STATES = frozenset(
    name_words(
        "open closed pending active inactive archived completed cancelled failed overdue paid "
        "unpaid shipped unread recent today daily weekly monthly"
    )
)
_MAX_NAME_WORDS = 12
_MOST = 0.7
_ENOUGH_SHARED = 3
_WIDESPREAD = 0.15

_Field = tuple[str, str]
# What a variant does in a name: `list_open_orders`, `update_issue_title`, `search_users`.
_Role = Literal["filter", "aspect", "object"]


@dataclass(frozen=True)
class ToolFamily:
    name: str
    """What the names have in common."""
    variants: dict[str, Tool]
    """Each tool, by the words that set its name apart."""
    by_filter: bool = False
    """Whether they only read, and differ in nothing but what they narrow the answer to."""

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(self.variants.values())

    def as_merge(self) -> Merge:
        """Build the policy's table for this family, to go under `[merge.SERVER__NAME]`."""
        return Merge(actions={variant: tool.name for variant, tool in self.variants.items()})


class _Member(NamedTuple):
    tool: Tool
    variant: str
    fields: frozenset[_Field]
    role: _Role


def families(tools: Sequence[Tool]) -> list[ToolFamily]:
    """Group tools that could be one, the largest group first. None joins reads to writes."""
    kin: dict[tuple[tuple[str, ...], bool, str], list[_Member]] = defaultdict(list)
    uses: Counter[_Field] = Counter()
    for tool in tools:
        effect = guess_effect(tool.name) or ("read" if tool.read_only_hint else None)
        fields = _fields(tool.input_schema)
        uses.update(fields)
        # Merging would hide a destructive tool from approval rules, or nest two selectors.
        if effect in ("read", "write") and not selectors(tool.input_schema):
            for stem, variant, role in _readings(name_words(tool.name)):
                member = _Member(tool, variant, fields, role)
                kin[stem, tool.read_only_hint, effect].append(member)

    def alike(members: list[_Member]) -> list[_Member]:
        return _alike(members, uses, len(tools)) if len(members) > 1 else []

    candidates = [(stem, alike(members), effect) for (stem, _, effect), members in kin.items()]
    found, taken = [], set[str]()
    for stem, members, kind in sorted(candidates, key=lambda row: (-len(row[1]), -len(row[0]))):
        free = alike([member for member in members if member.tool.name not in taken])
        variants = {member.variant: member.tool for member in free}
        if len(variants) > 1:
            by_filter = kind == "read" and all(member.role == "filter" for member in free)
            found.append(ToolFamily("_".join(stem), variants, by_filter))
            taken.update(tool.name for tool in variants.values())
    return sorted(found, key=lambda family: -len(family.variants))


def _readings(words: list[str]) -> Iterator[tuple[tuple[str, ...], str, _Role]]:
    """Yield each way to read a name as a stem that holds its verb, and a variant."""
    verb = main_verb(words)
    if len(words) > _MAX_NAME_WORDS:
        return
    if verb is None:  # `sales_report`, `churn_report`
        for at, word in enumerate(words if len(words) > 1 else ()):
            yield (*words[:at], *words[at + 1 :]), word, "object"
        return
    verb_at, last = words.index(verb), len(words) - 1
    yield tuple(words), "default", "filter"
    for at, word in enumerate(words):
        if word in _FILTER_WORDS and verb_at < at < last:
            yield tuple(words[:at]), "_".join(words[at:]), "filter"
            return
        if at != verb_at:
            role: _Role = "object" if at == last == verb_at + 1 else "aspect"
            narrows = verb_at < at < last or word.isdigit() or word in _STATES
            yield (*words[:at], *words[at + 1 :]), word, "filter" if narrows else role


def _fields(schema: Json) -> frozenset[_Field]:
    """Identify each parameter by its name and by the values that it takes."""
    return frozenset(
        (name, repr((node.get("type"), choices(node, schema))))
        for name, node in parameters(schema).items()
    )


def _alike(members: list[_Member], server_uses: Counter[_Field], size: int) -> list[_Member]:
    uses = Counter(field for member in members for field in member.fields)
    core = {field for field, count in uses.items() if count > len(members) / 2}
    # What the rest of the server takes too, such as `owner` or `page`, shows no kinship.
    telling = {field for field in core if server_uses[field] - uses[field] <= size * _WIDESPREAD}

    def fits(member: _Member) -> bool:
        shared, own = len(member.fields & core), len(member.fields - core)
        related = len(member.fields & telling) >= (_ENOUGH_SHARED if member.role == "object" else 1)
        if related and shared >= max(_ENOUGH_SHARED, _MOST * (len(core) + own)):
            return True
        by_argument = member.variant.partition("_")[0] in _FILTER_WORDS
        allowed = 2 if by_argument else 1 if core else 0
        return member.role == "filter" and shared == len(core) and own <= allowed

    return [member for member in members if fits(member)]
