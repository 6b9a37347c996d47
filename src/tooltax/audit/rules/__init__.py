"""The audit's rules. A rule's id names its module, whose docstring is its summary."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding
from tooltax.audit.rules import provider_constraints
from tooltax.providers import CONSTRAINTS

_IN_MODULES = (
    # Errors
    "prefixed-name",
    "shortened-name",
    "tool-count",
    "context-overflow",
    # Waste
    "unreachable-defs",
    "generated-titles",
    "nullable-optional",
    "null-default",
    "type-limits",
    "schema-dialect",
    "indented-text",
    "huge-parameter",
    "long-description",
    "repeated-text",
    "cut-description",
    "huge-enum",
    "connected-twice",
    # Confusion
    "name-clash",
    "generic-name",
    "lookalike-tools",
    "missing-description",
    "vague-description",
    "undescribed-parameters",
    "unknown-tool",
    "empty-object",
    "loose-string",
    # Shape
    "mergeable-tools",
    "dispatch-server",
    "mixed-operations",
    "missing-hints",
    "contradicting-hints",
    # Cache and size
    "unstable-list",
    "large-surface",
)
_CONSTRAINTS = {row.id: row for row in CONSTRAINTS if row.id not in _IN_MODULES}

RULES = (*_CONSTRAINTS, *_IN_MODULES)


def run_rule(context: RuleContext) -> list[Finding]:
    """Run the rule that `context` was made for."""
    findings: Iterable[Finding]
    if context.rule in _CONSTRAINTS:
        findings = provider_constraints.check(context, _CONSTRAINTS[context.rule])
    else:
        findings = _module(context.rule).check(context)
    # Two clients that share a server would otherwise give the same finding twice.
    return list(dict.fromkeys(findings))


def summary_of(rule: str) -> str:
    if rule in _CONSTRAINTS:
        return f"A provider refuses the request because {_CONSTRAINTS[rule].message}."
    return (_module(rule).__doc__ or rule).partition("\n")[0]


def _module(rule: str) -> ModuleType:
    return import_module(f"{__package__}.{rule.replace('-', '_')}")
