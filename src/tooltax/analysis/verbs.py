"""A guess from a tool's or an operation's name at what it does. No guard may rely on it."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from tooltax._util.text import name_words

Effect = Literal["read", "write", "destroy"]

_BY_RISK: tuple[Effect, ...] = ("read", "write", "destroy")
_JOINERS = frozenset({"and", "or", "then"})


def _table(*words_by_risk: str) -> dict[str, Effect]:
    pairs = zip(_BY_RISK, words_by_risk, strict=True)
    return {word: effect for effect, words in pairs for word in words.split()}


_VERBS = _table(
    "get list search find read fetch retrieve describe show view inspect lookup browse explain",
    "create add update set edit write insert upsert modify rename move copy send submit upload "
    "publish apply assign unassign approve reject cancel close reopen enable disable start stop "
    "restart retry execute exec save replace append mark toggle install restore resolve manage "
    "unlink lock unlock invite dismiss reorder subscribe unsubscribe put turn pause resume",
    "delete remove destroy purge erase wipe truncate kill terminate revoke uninstall",
)
# Also common as nouns (`merge_request`, `test_run`), so they count only where no plain verb does.
_NOUNLIKE_VERBS = _table(
    "query count check status diff log logs info stats history",
    "merge commit push post patch run deploy trigger refund transfer link archive import reply",
    "drop reset clear",
)
_DELETING_VERBS = frozenset({"delete", "destroy", "purge", "erase", "wipe"})
_DROPPABLE = frozenset({"table", "database", "collection", "index", "schema"})
_ONLY_ASKING = frozenset({"preview", "plan", "check", "validate", "can", "is", "dry", "status"})
# `resolve_id` or `start_search` may well change nothing; a name with one of these usually does.
_CHANGING_VERBS = frozenset(
    name_words("create update write edit insert upsert set send cancel upload kill refund rename")
)
_ABOUT_CHANGES = frozenset({"history", "info", "log", "logs", "stats", "count", "url", "link"})


def guess_effect(name: str) -> Effect | None:
    """Guess an effect from a name's verb. `find_and_replace` has the riskier of its two."""
    clauses = [list(words) for joins, words in groupby(name_words(name), _is_joiner) if not joins]
    effects = [effect_of(verb) for verb in map(main_verb, clauses) if verb]
    return max(filter(None, effects), key=_BY_RISK.index, default=None)


def surely_deletes(name: str, parameters: Iterable[str] = ()) -> bool:
    """Tell whether a name plainly deletes: `remove_user(id)` does, `preview_delete` does not."""
    words = name_words(name)
    verb = main_verb(words)
    deletes = verb in _DELETING_VERBS or (verb == "drop" and not _DROPPABLE.isdisjoint(words))
    removes = verb == "remove" and any(name_words(key)[-1:] == ["id"] for key in parameters)
    return (deletes or removes) and _ONLY_ASKING.isdisjoint(words)


def may_write(name: str) -> bool:
    verb = main_verb(name_words(name))
    return verb in _CHANGING_VERBS or verb in ("remove", "drop")


def surely_writes(name: str, parameters: Iterable[str] = ()) -> bool:
    """Tell whether a name plainly writes: `update_user` does, `edit_history` does not."""
    words = name_words(name)
    verb = main_verb(words)
    changes = verb in _CHANGING_VERBS and (verb != "set" or words[0] == verb)
    asks = not (_ONLY_ASKING.isdisjoint(words) and _ABOUT_CHANGES.isdisjoint(words))
    return (changes and not asks) or surely_deletes(name, parameters)


def main_verb(words: list[str]) -> str | None:
    """Find the word that says what is done."""
    return next(
        (word for verbs in (_VERBS, _NOUNLIKE_VERBS) for word in words if word in verbs), None
    )


def is_plain_verb(word: str) -> bool:
    """Tell whether a word is nearly always a verb: `create` is, `commit` is not."""
    return word in _VERBS


def effect_of(verb: str) -> Effect | None:
    return _VERBS.get(verb) or _NOUNLIKE_VERBS.get(verb)


def _is_joiner(word: str) -> bool:
    return word in _JOINERS
