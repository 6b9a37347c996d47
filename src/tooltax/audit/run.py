"""The function behind `tooltax audit`, and its result."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from tooltax._util.text import first_few, plural
from tooltax.audit.baseline import Baseline
from tooltax.audit.engine import review
from tooltax.audit.findings import Finding, Recommendation, Review, Severity
from tooltax.audit.inputs import AuditInput
from tooltax.audit.measurement import Measurement, measure
from tooltax.cost import Meter, TaskShape
from tooltax.errors import TooltaxError, did_you_mean
from tooltax.providers import resolve_endpoint
from tooltax.sources import Inventory, RequestOptions, Source, SourceRequest, as_tuple

if TYPE_CHECKING:
    from tooltax.audit.unused import Unused

_File = str | os.PathLike[str]


@dataclass(frozen=True)
class Audit(Measurement):
    """A measurement, with what the rules found."""

    review: Review
    unused: "Unused | None"
    policy_file: Path | None
    sources: str
    """The user's source arguments, for the commands that a report suggests."""
    flags: tuple[str, ...]
    """The user's flags that decide what is found, which a suggested audit must repeat."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.review.findings

    @property
    def recommendations(self) -> tuple[Recommendation, ...]:
        return self.review.recommendations

    def failed_gates(
        self, fail_on: Severity | None = None, max_tokens: int | None = None
    ) -> list[str]:
        """Say why the gates fail. They judge the servers' own definitions, deferred or not."""
        if fail_on is None and max_tokens is None:
            return []
        reasons = []
        if self.partial:
            reasons.append("not every server and tool could be read")
        if max_tokens is not None and self.tokens > max_tokens:
            reasons.append(f"{self.tokens:,} tokens are over the limit of {max_tokens:,}")
        if fail_on and (failing := self.review.at_least(fail_on)):
            rules = ", ".join(dict.fromkeys(finding.rule for finding in failing))
            reasons.append(f"{plural(len(failing), 'finding')} at --fail-on {fail_on}: {rules}")
        return reasons


def audit(
    *sources: Source,
    servers: Iterable[str] = (),
    model: str | None = None,
    price: str | None = None,
    calls: int = TaskShape.calls,
    cold_starts: int = TaskShape.cold_starts,
    live: bool = False,
    policy: _File | None = None,
    targets: Iterable[str] = (),
    check_stability: bool = False,
    baseline: _File | None = None,
    write_baseline: _File | None = None,
    unused: bool = False,
    usage: Iterable[_File] = (),
    **options: Unpack[RequestOptions],
) -> Audit:
    """Measure what the sources' tools cost, and check them against every rule.

    Sources are named as on the command line, and with none the installed clients are read. Each
    keyword is the option of the same name; `targets` is `--for`. A server that cannot be read makes
    the result `partial`. Bad input, or no server read at all, raises `TooltaxError`.
    """
    request, targets = SourceRequest.of(*sources, **options), as_tuple(targets)
    flags = _deciding_flags(model, policy, targets, check_stability)
    # Most audits have no policy, target or history, so the code for those is loaded on demand.
    rules = None
    if policy:
        from tooltax.policy import Policy

        rules = Policy.load(Path(policy))
        model = model or rules.audit.model
    if targets:
        from tooltax.audit.targets import parse_targets

        targets = parse_targets(targets)
    accepted = Baseline.load(Path(baseline)) if baseline else None
    endpoint = resolve_endpoint(model) if live else None
    model = endpoint.model if endpoint else model
    meter = Meter(model, price=price, calls=calls, cold_starts=cold_starts)
    if meant := meter.model.near_miss:
        request.interaction.notice(f"{meter.model.id} is not a known model. Did you mean {meant}?")

    inventory = _only(request.inventory(), as_tuple(servers))
    reading = request.read(inventory, quiet=True)
    if endpoint and (caution := meter.ask_provider(reading.catalog, endpoint)):
        request.interaction.notice(caution)
    measured = measure(reading, meter, rules)
    given = AuditInput(
        reading.catalog,
        measured.meter,
        live=live,
        setups=reading.setups,
        targets=targets,
        settings=rules.audit if rules else None,
        second_listing=request.read(inventory, quiet=True).catalog if check_stability else None,
        sources=request.as_arguments,
        flags=flags,
    )
    found = review(given)
    if write_baseline:
        accepted = Baseline.of(found.findings)
        accepted.save(Path(write_baseline))
    never_called = None
    histories = [Path(usage)] if isinstance(usage, str | os.PathLike) else list(map(Path, usage))
    if unused or histories:
        from tooltax.audit.unused import find_unused

        never_called = find_unused(reading.catalog, reading.setups, measured.meter, histories)
    return Audit(
        **vars(measured),
        review=accepted.apply(found) if accepted else found,
        unused=never_called,
        policy_file=Path(policy) if policy else None,
        sources=given.sources,
        flags=flags,
    )


def _deciding_flags(
    model: str | None, policy: _File | None, targets: Iterable[str], check_stability: bool
) -> tuple[str, ...]:
    given = [("--model", model), ("--policy", policy), *(("--for", name) for name in targets)]
    flags = [word for flag, value in given if value for word in (flag, os.fspath(value))]
    if check_stability:
        flags.append("--check-stability")
    return tuple(flags)


def _only(inventory: Inventory, names: tuple[str, ...]) -> Inventory:
    """Keep only the named servers, so that the others are not even launched."""
    if not names:
        return inventory
    members = {member.name: member for member in inventory.members}
    for name in names:
        if name not in members:
            hint = did_you_mean(name, members) or f" There are: {first_few(list(members), 25)}."
            raise TooltaxError(f"No server is named {name!r}.{hint}")
    setups = [setup for setup in inventory.setups if set(names) & set(setup.servers or names)]
    chosen = tuple(member for name, member in members.items() if name in names)
    return replace(inventory, members=chosen, setups=tuple(setups))
