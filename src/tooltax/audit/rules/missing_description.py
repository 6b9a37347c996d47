"""A tool has no description, so the model must guess from its name."""

from collections.abc import Iterator

from tooltax.audit.context import RuleContext
from tooltax.audit.findings import Finding, Place
from tooltax.audit.wording import few_names


def check(context: RuleContext) -> Iterator[Finding]:
    for server in context.servers:
        if names := [tool.name for tool in server.tools if not tool.description.strip()]:
            yield context.finding(
                "warning",
                server.name,
                f"No description on {few_names(names)}.",
                "Say what the tool does, when to call it, and what it returns.",
                map(Place, names),
            )
