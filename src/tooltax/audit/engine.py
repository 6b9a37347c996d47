"""Runs the rules, or takes their findings on the very same input from the cache."""

import json
from dataclasses import asdict

from tooltax._util.cache import Cache
from tooltax.audit.findings import Review, ranked
from tooltax.audit.inputs import AuditInput
from tooltax.errors import TooltaxError, did_you_mean


def review(given: AuditInput) -> Review:
    """Run every rule, rank the findings, and recommend one thing for each server."""
    cache, key = Cache("findings"), given.digest()
    if known := cache.get(key):
        return Review.from_fields(json.loads(known))
    result = _run_rules(given)
    cache.put(key, json.dumps(asdict(result)).encode())
    return result


def _run_rules(given: AuditInput) -> Review:
    # The rules are imported only on a cache miss, since they are slow to load.
    from tooltax.audit.context import RuleContext
    from tooltax.audit.recommendations import recommend
    from tooltax.audit.rules import RULES, run_rule

    context = RuleContext(given)
    for rule in sorted(context.settings.named_rules.difference(RULES)):
        advice = did_you_mean(rule, RULES) or f" The rules are {', '.join(RULES)}."
        raise TooltaxError(f"The policy's [audit] table names an unknown rule {rule!r}.{advice}")
    rules = [rule for rule in RULES if not context.settings.is_off(rule)]
    findings = [finding for rule in rules for finding in run_rule(context.for_rule(rule))]
    return Review(ranked(findings), recommend(context, findings), tuple(context.notes))
