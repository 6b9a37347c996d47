"""Adds tools to a conversation of the Agents SDK by input items, which keeps OpenAI's cache."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from agents import FunctionTool, Model, ModelSettings, OpenAIResponsesModel
from agents.models.openai_responses import Converter

from tooltax.hosts.adapters.loading import View
from tooltax.providers import model_profile


def takes_additions(model: Model, settings: ModelSettings) -> bool:
    """Tell whether hidden tools can stay out of the list for good, even if one is forced.

    They must, since OpenAI may store the conversation, and refuses a tool that is in both places.
    """
    if not isinstance(model, OpenAIResponsesModel):
        return False
    profile = model_profile(str(model.model))
    # Additions are unverified on Azure, and a history that OpenAI shortens may lose them.
    is_azure = "azure" in str(getattr(getattr(model, "_client", None), "base_url", ""))
    may_forget = settings.context_management or settings.truncation == "auto"
    return profile.known and profile.chooses_added_tools and not (is_azure or may_forget)


def with_additions(
    items: list[Any], stored: int, view: View, tools: Mapping[str, FunctionTool]
) -> list[Any]:
    """Return the input to send. OpenAI already holds the first `stored` steps, and their tools."""
    written = [_with_namespace(item, view.toolset.hidden) for item in items]
    end = stored + len(items)
    last = [*view.additions.get(end, ()), *(name for name in view.chosen if name in view.plain)]
    for place, names in reversed((view.additions | {end: last}).items()):
        if names and place >= stored:
            functions = Converter.convert_tools([tools[name] for name in names], []).tools
            item = {"type": "additional_tools", "role": "developer", "tools": functions}
            written.insert(place - stored, item)
    return written


def drop_namespaces(output: Iterable[Any], hidden: Collection[str]) -> None:
    """Make the calls of added tools plain, so that the SDK finds, approves and stores them so.

    OpenAI puts each added tool in a namespace of its own name.
    """
    for item in output:
        is_call = getattr(item, "type", None) == "function_call"
        if is_call and item.name in hidden and item.namespace == item.name:
            item.namespace = None
            item.model_fields_set.discard("namespace")


def _with_namespace(item: Any, hidden: Collection[str]) -> Any:
    is_added = item.get("type") == "function_call" and item["name"] in hidden
    return item | {"namespace": item["name"]} if is_added else item
