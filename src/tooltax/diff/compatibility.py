"""Finds the reasons why arguments that fitted one schema may not fit the next."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from tooltax.catalog import digest
from tooltax.diff.changes import ITEMS, OTHERS, Place, show, show_all, type_names
from tooltax.schema import (
    ArgumentCheck,
    Form,
    Json,
    Normalizer,
    Parts,
    identity,
    is_limit,
    rewrite,
    unchanged,
)

_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
# Rules whose versions cannot be ranked: any new wording may refuse what passed before.
_CONDITIONS = ("not", "if", "then", "else")
_OPAQUE = {
    "array": (*_CONDITIONS, "contains", "minContains", "maxContains", "unevaluatedItems"),
    "object": (*_CONDITIONS, "dependentSchemas", "dependentRequired", "dependencies"),
}
_VALUE_RULES = (
    *("enum", "const", "pattern", "multipleOf", "exclusiveMinimum", "exclusiveMaximum", "not"),
    *_BOUNDS["string"],
    *_BOUNDS["number"],
)
_PROSE = ("description", "title", "examples", "default", "$comment", "deprecated")
_MATCH_ALL = ("", ".*", "^.*", "^[\\s\\S]*$")
_ANY_STRING = {"type": "string"}
_MAX_NESTED = 20


class Narrowing(NamedTuple):
    place: Place
    text: str


def narrowings(old: Normalizer, new: Normalizer) -> list[Narrowing]:
    """List what a caller could send before that is now refused, or no longer means anything."""
    if _rules_digest(old.root) == _rules_digest(new.root):
        return []
    return _Comparison(old, new).narrowings((old.root,), (new.root,), top=True)


class _Comparison:
    def __init__(self, old: Normalizer, new: Normalizer) -> None:
        self._old, self._new = old, new
        self._known: dict[tuple[tuple[int, ...], tuple[int, ...]], list[Narrowing]] = {}

    def narrowings(self, old: Parts, new: Parts, *, top: bool = False) -> list[Narrowing]:
        pair = identity(old), identity(new)
        if new and pair not in self._known and not unchanged(old, new):
            self._known[pair] = []  # A recursive schema is judged where it is first met.
            found = self._of_unions(self._old.forms(old), self._new.forms(new), top)
            self._known[pair] = list(dict.fromkeys(found))
        return self._known.get(pair, [])

    def _of_unions(self, old: list[Form], new: list[Form], top: bool) -> Iterator[Narrowing]:
        took_any = not top and any(
            form.values is None and set(form.types) >= _BOUNDS.keys() for form in old
        )
        lost: dict[str, None] = {}
        for position, form in enumerate(old):
            for kind in _open_types(form, top):
                # The form in the same position is the likeliest to fit, so it is tried first.
                candidates = [
                    candidate
                    for candidate in new[position:] + new[:position]
                    if kind in candidate.types
                ]
                if candidates:
                    yield from self._of_closest(form, candidates, kind, top)
                else:
                    lost[kind] = None
        if not (lost and took_any) and (refused := _refused_values(old, new)):
            yield Narrowing((), f"no longer accepts {show_all(refused)}")
        if lost:
            before = "every type" if took_any else type_names(lost)
            kept = type_names({kind: None for form in new for kind in form.types})
            yield Narrowing((), f"no longer accepts {before}, only {kept or 'nothing'}")

    def _of_closest(
        self, old: Form, candidates: list[Form], kind: str, top: bool
    ) -> list[Narrowing]:
        if all(candidate.values is not None for candidate in candidates):
            values = [value for candidate in candidates for value in candidate.values or ()]
            return [Narrowing((), f"now accepts only {show_all(values)}")]
        attempts = []
        for candidate in candidates:
            if candidate.values is None:
                attempts.append(list(self._of_forms(old, candidate, kind, top)))
                if not attempts[-1]:
                    break
        return min(attempts, key=len)

    def _of_forms(self, old: Form, new: Form, kind: str, top: bool) -> Iterator[Narrowing]:
        self._old.spend(1)
        yield from (Narrowing((), text) for text in _tighter_rules(old, new, kind))
        if kind == "object":
            yield from self._of_fields(old, new, top)
            yield from self._of_other_fields(old, new)
        elif kind == "array":
            length = -old.bound("maxItems", whole=True).value
            for index in range(int(min(max(old.tuple_length, new.tuple_length) + 1, length))):
                yield from self._inside(ITEMS, old.item(index), new.item(index))

    def _of_fields(self, old: Form, new: Form, top: bool) -> Iterator[Narrowing]:
        # An object that declares nothing is a map, whose keys are the caller's to choose.
        is_map = not (top or new.fields or new.closed)
        was_map = not (top or old.fields) or any(rule not in (True, {}) for rule in old.field(None))
        for name in old.fields:
            if name in new.fields or is_map:
                yield from self._inside(name, old.field(name), new.field(name))
            elif self._old.forms(old.field(name)):
                yield Narrowing((name,), "was removed")
        for name in new.required:
            if name not in old.required:
                added = name not in old.fields
                yield Narrowing((name,), "is new and required" if added else "is now required")
        for name in new.fields if was_map else ():
            if name not in old.fields and name not in new.required:
                yield from self._inside(name, old.field(name), new.field(name))

    def _of_other_fields(self, old: Form, new: Form) -> Iterator[Narrowing]:
        if new.closed and not old.closed:
            yield Narrowing((), "no longer accepts undeclared properties")
        else:
            yield from self._inside(OTHERS, old.field(None), new.field(None))
        before, after = _patterned(old), _patterned(new)
        for pattern in before | after:
            schemas = before.get(pattern, old.field(None)), after.get(pattern, new.field(None))
            yield from self._inside(f"/{pattern}/", *schemas)
        if not old.closed and (names := new.all("propertyNames")):
            for narrowing in self.narrowings((_ANY_STRING, *old.all("propertyNames")), names):
                yield Narrowing((), f"has keys with a new rule: each {narrowing.text}")

    def _inside(self, step: str, old: Parts, new: Parts) -> Iterator[Narrowing]:
        # Capped, because the ways to a shared definition can be exponentially many.
        for place, text in islice(self.narrowings(old, new), _MAX_NESTED):
            yield Narrowing((step, *place), text)


def _open_types(form: Form, top: bool) -> list[str]:
    """List the types of which the form accepts too many values to try each."""
    if top:
        return ["object"]
    kinds = [] if form.values is not None else form.types
    return [kind for kind in kinds if kind not in ("boolean", "null")]


def _refused_values(old: list[Form], new: list[Form]) -> list[Any]:
    few = {"boolean": (True, False), "null": (None,)}
    candidates = [
        value
        for form in old
        for value in form.values or [value for kind in form.types for value in few.get(kind, ())]
    ]
    if not candidates:
        return []
    before, after = _value_check(old), _value_check(new)
    refused = [value for value in candidates if not after.accepts(value) and before.accepts(value)]
    return list({show(value): value for value in refused}.values())


def _value_check(forms: list[Form]) -> ArgumentCheck:
    def rules(form: Form) -> Json:
        own = [{key: part[key] for key in _VALUE_RULES if key in part} for part in form.parts]
        return {"allOf": [{"type": form.types} if form.types else False, *own]}

    return ArgumentCheck({"anyOf": [False, *map(rules, forms)]})


def _tighter_rules(old: Form, new: Form, kind: str) -> Iterator[str]:
    for keyword in _BOUNDS[kind]:
        whole = kind != "number"
        if new.bound(keyword, whole=whole) > old.bound(keyword, whole=whole):
            was = _bound_text(old, keyword)
            yield f"now has {keyword} {_bound_text(new, keyword)} (was {was})"
    if kind == "string":
        for pattern in new.all("pattern"):
            if pattern not in (*old.all("pattern"), *_MATCH_ALL):
                was = f" (was {show_all(old.all('pattern'))})" if old.all("pattern") else ""
                yield f"must now match {show(pattern)}{was}"
    if kind in ("integer", "number"):
        old_steps = [*_steps(old), Fraction(1)] if kind == "integer" else _steps(old)
        for step in _steps(new):
            if all(old_step % step for old_step in old_steps):
                yield f"must now be a multiple of {float(step):g}"
    if kind == "array" and True in new.all("uniqueItems") and True not in old.all("uniqueItems"):
        yield "no longer accepts repeated items"
    for keyword in _OPAQUE.get(kind, _CONDITIONS):
        if _rule_digests(new, keyword) - _rule_digests(old, keyword):
            yield f"has a new or changed `{keyword}` rule"


def _bound_text(form: Form, keyword: str) -> str:
    value, exclusive = form.bound(keyword, whole=False)
    if not is_limit(value):
        return "unbounded"
    return f"{value if keyword.startswith('min') else -value}{', exclusive' if exclusive else ''}"


def _steps(form: Form) -> list[Fraction]:
    return [Fraction(str(step)) for step in form.all("multipleOf") if is_limit(step) and step > 0]


def _patterned(form: Form) -> dict[str, Parts]:
    groups = [group for group in form.all("patternProperties") if isinstance(group, dict)]
    return {pattern: (schema,) for group in groups for pattern, schema in group.items()}


def _rule_digests(form: Form, keyword: str) -> set[str]:
    return {_rules_digest({keyword: value}) for value in form.all(keyword)}


def _rules_digest(schema: Json) -> str:
    return digest(rewrite(schema, lambda node: {k: v for k, v in node.items() if k not in _PROSE}))
