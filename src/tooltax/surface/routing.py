"""From a call on the surface to a native call that is allowed and checked."""

import json
from dataclasses import replace
from typing import Any

from tooltax._util.text import one_line
from tooltax.catalog import Json, Tool
from tooltax.errors import nearest
from tooltax.policy import Decision, Policy
from tooltax.surface.calls import DEFAULT_LIMIT, MAX_LIMIT, NativeCall, Refusal, Search
from tooltax.surface.directory import Directory
from tooltax.surface.listing import Listing
from tooltax.surface.meta_tools import CALL_READ_TOOL, CALL_WRITE_TOOL, FIND_TOOLS
from tooltax.surface.offers import Offer, Route, Unroutable, parameter_list
from tooltax.surface.presenting import Target
from tooltax.surface.replies import unavailable
from tooltax.surface.signatures import signature
from tooltax.surface.view import app_only

REQUIRES_USER = "anthropic/requiresUserInteraction"


class Router:
    def __init__(
        self, directory: Directory, listing: Listing, policy: Policy, target: Target
    ) -> None:
        self._directory = directory
        self._listing = listing
        self._policy = policy
        self._target = target

    def resolve(self, name: str, arguments: Any) -> Search | NativeCall:
        arguments = _as_object(arguments)
        if name == FIND_TOOLS:
            return self._search(arguments)
        if offer := self._listing.native.get(name):
            return self._native(
                offer, self._listing.presented(name).native_arguments(arguments), None
            )
        if name not in (CALL_READ_TOOL, CALL_WRITE_TOOL):
            return self._native(self._offer(name, direct=True), arguments, None)
        inner = arguments.get("name")
        if not isinstance(inner, str) or arguments.keys() - {"name", "arguments"}:
            usage = '{"name": "the tool", "arguments": {"its parameter": "value"}}'
            raise Refusal("invalid", f"{name} takes exactly {usage}.")
        offer = self._offer(inner.strip(), direct=False)
        return self._native(offer, _as_object(arguments.get("arguments")), name)

    def _search(self, arguments: Json) -> Search:
        query, server, limit = map(arguments.get, ("query", "server", "limit"))
        if not isinstance(query, str | None) or not isinstance(server, str | None):
            raise Refusal("invalid", "`query` and `server` must be text.")
        if not (query or "").strip() and not server:
            raise Refusal("invalid", f"{FIND_TOOLS} needs `query`: the task, in a few words.")
        servers = self._directory.servers
        if server and not servers.like(server):
            known = nearest(server, servers.all) or servers.all
            message = f"No server is named {server[:80]!r}. Use one of: {', '.join(known)}."
            raise Refusal("unknown", one_line(message, 1000))
        try:
            count = min(max(int(limit or DEFAULT_LIMIT), 1), MAX_LIMIT)
        except (TypeError, ValueError, OverflowError):
            raise Refusal("invalid", "`limit` must be a whole number.") from None
        return Search(query or "", servers.like(server)[0] if server else None, count)

    def _offer(self, name: str, *, direct: bool) -> Offer:
        found = self._directory.for_model(name)
        if not found and (shown := self._listing.native.get(name)):
            found = [] if app_only(shown.tool) else [shown]
        if not found and direct and self._policy.apps:  # A page calls its tools by bare name.
            found = self._directory.find(name)
        if len(found) > 1:
            keys = ", ".join(offer.tool.key for offer in found[:8])
            raise Refusal("unknown", f"{name!r} is on several servers. Use one of: {keys}.")
        if not found:
            raise self._unknown(name)
        return found[0]

    def _unknown(self, name: str) -> Refusal:
        """A denied tool is answered like one that does not exist."""
        directory = self._directory
        views = directory.candidates(name)
        if len(views) == 1 and not views[0].listed and views[0].server.status != "ok":
            return Refusal("unavailable", unavailable(views[0]))
        tools = (offer.tool for view in views for offer in view.offers.values() if offer.allowed)
        close = [directory.name_of(tool) for tool in directory.nearest(name, tools)]
        message = f"No tool named {name[:200]!r} is available."
        if close:
            message += f" The nearest: {', '.join(close)}."
        if self._policy.mode == "progressive":
            message += f" {FIND_TOOLS} searches them all."
        return Refusal("unknown", one_line(message))

    def _native(self, offer: Offer, arguments: Json, caller: str | None) -> NativeCall:
        route = None
        try:
            route = offer.pick(arguments)
            given = offer.undo(route, arguments)
        except Unroutable as error:
            raise self._invalid(offer, route, [str(error)]) from None
        target, tool = route.target, route.target.native
        fixed = target.override.fixed
        native = {**given, **fixed} if fixed else given
        decision = self._directory.views[tool.server].guard.decide(tool, native)
        name = self._directory.name_of(offer.tool)
        if not offer.allowed or decision.verdict == "off":
            reason = decision.reason if offer.allowed else route.reach.best.reason
            raise Refusal("off", f"This call to {name} is switched off: {reason}.", tool)
        if decision.verdict == "deny":
            message = f"This call was not made: {decision.reason}.\n\n{self._usage(offer)}"
            raise Refusal("denied", message, tool)
        if caller and decision.by_name:
            shown = self._listing.names.get(offer.tool.key, name)
            message = (
                f"This call was not made. Call {shown} directly, "
                f"not through {caller}. If you do not see it, the user must restart the client."
            )
            raise Refusal("invalid", message, tool)
        if caller == CALL_READ_TOOL and not decision.read_only:
            raise Refusal("invalid", f"{name} can change things. Use {CALL_WRITE_TOOL}.", tool)
        if faults := target.override_faults(given) or target.native_faults(native):
            raise self._invalid(offer, route, faults)
        if self._client_will_not_ask(offer, tool, caller):
            decision = needing_consent(decision)
        return NativeCall(tool, native, decision, offer.tool.key)

    def _client_will_not_ask(self, offer: Offer, native: Tool, caller: str | None) -> bool:
        """A client honours the mark only on a definition that it was given."""
        if not native.meta.get(REQUIRES_USER):
            return False
        seen = caller is None and not offer.merged and offer.tool.key in self._listing.names
        return not seen or self._target.api is not None

    def _invalid(self, offer: Offer, route: Route | None, faults: list[str]) -> Refusal:
        lines = ["This call was not made. Mend its arguments:", *(f"- {one}" for one in faults)]
        if route and route.action:
            lines.append(f"The action {route.action} takes {parameter_list(route)}.")
        if route and route.renamed:
            pairs = (f"{native} is called {shown}" for native, shown in route.renamed.items())
            lines.append(f"Here {', '.join(pairs)}.")
        message = "\n".join([*lines, "", self._usage(offer, route)])
        return Refusal("invalid", message, route.target.native if route else None)

    def _usage(self, offer: Offer, route: Route | None = None) -> str:
        tool = offer.tool
        if offer.merged and route:
            tool = Tool(tool.server, route.target.definition)
        own = signature(tool, 3000)
        name = self._directory.name_of(offer.tool)
        cut = not own.complete and self._policy.mode == "progressive"
        return f"{name}\n{own.text}" + f"\n{FIND_TOOLS} with this name gives the whole." * cut


def needing_consent(decision: Decision) -> Decision:
    reason = "its server asks for the user's consent to each call"
    return replace(decision, verdict="confirm", reason=reason)


def _as_object(arguments: Any) -> Json:
    """Models often write an object that has no schema as a string of JSON."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            raise Refusal("invalid", "`arguments` is not valid JSON. Send an object.") from None
    if not isinstance(arguments, dict | None):
        raise Refusal("invalid", "`arguments` must be a JSON object.")
    return arguments or {}
