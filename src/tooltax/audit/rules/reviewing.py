"""Running the rules, or recalling what they said about the very same input."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import tooltax
from tooltax._util.cache import Cache
from tooltax.audit.findings import Review, ranked
from tooltax.audit.rules.context import Context
from tooltax.catalog import Catalog
from tooltax.cost import install_stamp
from tooltax.errors import TooltaxError, did_you_mean

if TYPE_CHECKING:
    from tooltax.clients import ClientSetup

# Cached apart: without a network its result is kept only until the download is tried again.
_NEEDS_ENCODER = "lookalike-tools"
_RETRY_SECONDS = 300
_ENCODER_VARIABLES = ("TOOLTAX_ENCODER", "HF_HOME", "HF_HUB_OFFLINE")
_LIBRARIES = ("ctok", "bpe_openai", "jsonschema_rs")


def review(context: Context) -> Review:
    """Ranked findings, a recommendation for each server, and notes on how they were reached."""
    inputs = _digest(context)
    plain = _recall(inputs, lambda: _run_plain_rules(context))
    encoder = list(map(os.environ.get, _ENCODER_VARIABLES)) if context.semantic else None
    alike = _recall(f"{inputs} {encoder!r}", lambda: _run_encoder_rule(context))
    findings = ranked(plain.findings + alike.findings)
    return Review(findings, plain.recommendations, plain.notes + alike.notes)


def _recall(key: str, work: Callable[[], tuple[Review, bool]]) -> Review:
    cache = Cache("findings")
    if known := cache.get(key):
        fields, expiry = json.loads(known)
        if expiry is None or time.time() < expiry:
            return Review.from_fields(fields)
    result, provisional = work()
    expiry = time.time() + _RETRY_SECONDS if provisional else None
    cache.put(key, json.dumps([asdict(result), expiry]).encode())
    return result


def _run_plain_rules(context: Context) -> tuple[Review, bool]:
    from tooltax.audit.recommendations import recommend
    from tooltax.audit.rules.registry import RULES, run_rule
    from tooltax.audit.rules.scope import Survey

    survey = Survey(context)
    for rule in sorted(survey.settings.named_rules.difference(RULES)):
        advice = did_you_mean(rule, RULES) or f" The rules are {', '.join(RULES)}."
        raise TooltaxError(f"The policy's [audit] table names an unknown rule {rule!r}.{advice}")
    findings = [
        found for rule in RULES if rule != _NEEDS_ENCODER for found in run_rule(rule, survey)
    ]
    return Review(tuple(findings), recommend(survey, findings), tuple(survey.notes)), False


def _run_encoder_rule(context: Context) -> tuple[Review, bool]:
    from tooltax.audit.rules.registry import run_rule
    from tooltax.audit.rules.scope import Survey

    survey = Survey(context)
    findings = tuple(run_rule(_NEEDS_ENCODER, survey))
    return Review(findings, notes=tuple(survey.notes)), survey.provisional


def _digest(context: Context) -> str:
    counter = context.counter
    measured = (counter.overhead, context.live_tokens)
    options = (context.prices, context.targets, context.settings, context.flags, measured)
    clients = [_client_facts(setup, context.catalog) for setup in context.setups]
    parts = [
        repr((_code_stamps(), [install_stamp(library) for library in _LIBRARIES])),
        repr((counter.profile, counter.api, counter.method, options, clients, context.sources)),
        *_listing(context.catalog),
        *(() if context.second_listing is None else ("again", *_listing(context.second_listing))),
    ]
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode(errors="surrogatepass"))
    return digest.hexdigest()


def _client_facts(setup: "ClientSetup", catalog: Catalog) -> tuple[object, ...]:
    """All that the rules read of a client. Its entries as a whole hold secrets."""
    from tooltax.exposure import unlisted

    deferral = setup.profile.deferral
    exempting = deferral.always_load[0] if deferral and deferral.always_load else ""
    servers = setup.servers and [
        (name, server.entry.name, server.entry.get(exempting))
        for name, server in setup.servers.items()
    ]
    limits = setup.description_limit(), setup.description_limit(searched=True)
    behind = sorted(unlisted(setup, catalog))
    return setup.profile.id, setup.model, servers, setup.deferral_setting, limits, behind


def _listing(catalog: Catalog) -> Iterator[str]:
    """Raw, not canonical: order and spelling decide token counts, pointers and stability."""
    for server in catalog.servers:
        yield repr((server.name, server.status, server.instructions, sorted(server.deferred)))
        yield from (tool.text for tool in server.tools)


def _code_stamps() -> list[tuple[str, int, int]]:
    """All of tooltax, since the rules stand on its tables of providers and clients too."""
    files = [
        (path := f"{folder}/{name}", os.stat(path))  # noqa: PTH116
        for folder, _, names in os.walk(tooltax.__path__[0])
        for name in names
        if name.endswith(".py")
    ]
    return sorted((path, stat.st_size, stat.st_mtime_ns) for path, stat in files)
