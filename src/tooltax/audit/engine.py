"""Runs the rules, or takes their findings on the very same input from the cache."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import asdict

from tooltax._util.cache import Cache
from tooltax.audit.findings import Review, ranked
from tooltax.audit.inputs import AuditInput
from tooltax.errors import TooltaxError, did_you_mean

# Its findings are cached apart, since without a network they hold only until the next try.
_NEEDS_ENCODER = "lookalike-tools"
_RETRY_SECONDS = 300
_ENCODER_VARIABLES = ("TOOLTAX_ENCODER", "HF_HOME", "HF_HUB_OFFLINE")


def review(given: AuditInput) -> Review:
    """Run every rule, rank the findings, and recommend one thing for each server."""
    key = given.digest()
    plain = _cached(key, lambda: _run_plain_rules(given))
    encoder = [os.environ.get(name) for name in _ENCODER_VARIABLES]
    similar = _cached(f"{key} {encoder!r}", lambda: _run_encoder_rule(given))
    findings = ranked(plain.findings + similar.findings)
    return Review(findings, plain.recommendations, plain.notes + similar.notes)


def _cached(key: str, run: Callable[[], tuple[Review, bool]]) -> Review:
    """Look a review up, or run it. `run` also says whether its result is provisional."""
    cache = Cache("findings")
    if known := cache.get(key):
        fields, expiry = json.loads(known)
        if expiry is None or time.time() < expiry:
            return Review.from_fields(fields)
    result, provisional = run()
    expiry = time.time() + _RETRY_SECONDS if provisional else None
    cache.put(key, json.dumps([asdict(result), expiry]).encode())
    return result


# The rules are imported only on a cache miss, since they are slow to load.
def _run_plain_rules(given: AuditInput) -> tuple[Review, bool]:
    from tooltax.audit.context import RuleContext
    from tooltax.audit.recommendations import recommend
    from tooltax.audit.rules import RULES, run_rule

    context = RuleContext(given)
    for rule in sorted(context.settings.named_rules.difference(RULES)):
        advice = did_you_mean(rule, RULES) or f" The rules are {', '.join(RULES)}."
        raise TooltaxError(f"The policy's [audit] table names an unknown rule {rule!r}.{advice}")
    rules = [rule for rule in RULES if rule != _NEEDS_ENCODER and not context.settings.is_off(rule)]
    findings = [finding for rule in rules for finding in run_rule(context.for_rule(rule))]
    return Review(tuple(findings), recommend(context, findings), tuple(context.notes)), False


def _run_encoder_rule(given: AuditInput) -> tuple[Review, bool]:
    from tooltax.audit.context import RuleContext
    from tooltax.audit.rules import run_rule

    context = RuleContext(given).for_rule(_NEEDS_ENCODER)
    findings = [] if context.settings.is_off(_NEEDS_ENCODER) else run_rule(context)
    return Review(tuple(findings), notes=tuple(context.notes)), context.provisional
