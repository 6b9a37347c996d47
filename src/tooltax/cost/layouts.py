"""How each family of models lays out a prompt, and the tokens of its fixed parts.

The figures are what is left of a billed request once its texts are counted. The requests are
public recordings, which docs/tokens.md names.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from tooltax.cost import rendering
from tooltax.cost.rendering import Rendered
from tooltax.providers import Api, Layout, ModelProfile
from tooltax.schema import Json


@dataclass(frozen=True)
class Style:
    """Says how a prompt's layout renders tools, and how many tokens each fixed part takes."""

    form: str
    """What tools are rendered as, in words."""
    render: Callable[[Json], Rendered]
    request: int = 0
    message: int = 0
    system: int = 0
    """In place of `message`, for a system prompt."""
    reply: int = 0
    """On top of `message`, for what the assistant says to the user."""
    each_tool: int = 0
    """Beside each rendered definition."""
    tools: int = 0
    """Once, around the definitions. Claude's is the model's `hidden_prompt`."""
    tools_without_system: int = 0
    """On top, when there is no system prompt for the tools to join."""
    deferring: int = 0
    """Once, when some tools are deferred."""
    found: int = 0
    """Around the definitions in the result of a search."""
    added: int = 0
    """Around the definitions that a message adds with no search."""
    named_choice: int | None = None
    """Beside the name of a tool that must be called; None where that name is not billed."""
    single_call: int = 0
    """Once, when parallel calls are switched off. Claude's is in the model's `hidden_prompt`."""
    thinking: int = 0
    response_format: int = 0
    call: int = 0
    argument: int | None = None
    """Beside each argument's key and value; None where arguments are billed as JSON."""
    result: int = 0
    parallel: int = 0
    """Once, for a turn with several calls."""
    parallel_each: int = 0


_CLAUDE = Style(
    "JSON",
    rendering.as_claude_function,
    request=3,
    message=3,
    system=1,
    found=9,
    added=37,
    named_choice=2,
    thinking=29,
    response_format=126,
    call=34,
    argument=15,
    result=1,
    parallel=5,
    parallel_each=8,
)
_GPT_4 = Style(
    "TypeScript",
    rendering.as_typescript,
    request=3,
    message=4,
    system=4,
    tools=10,
    named_choice=7,
    response_format=7,
    call=3,
    parallel=-4,  # Each call is a message of its own.
    parallel_each=4,
)
_O_SERIES = replace(
    _GPT_4,
    render=partial(rendering.as_typescript, one_line=True),
    request=2,
    tools=13,
    named_choice=None,
    response_format=6,
    reply=2,
    call=6,
    result=3,
)
_GPT_5 = replace(_O_SERIES, tools=16, single_call=78, found=94, added=94)
_GPT_5_4 = replace(_GPT_5, call=9, parallel=6)
_GEMINI = Style(
    "declarations",
    # Gemini 3 has a token of its own for a quote. A control character stands in for it.
    partial(rendering.as_gemini_declaration, quote="\0"),
    message=1,
    system=1,
    call=6,
    argument=3,
    result=5,
)
_STYLES: dict[Layout, Style] = {
    "claude-3": replace(
        _CLAUDE, render=partial(rendering.as_claude_function, escaped=True), request=4
    ),
    "claude-4.7": replace(_CLAUDE, request=8),
    "claude-4.8": replace(_CLAUDE, deferring=93, call=20),
    "gpt-4": _GPT_4,
    "o-series": _O_SERIES,
    "gpt-5": _GPT_5,
    "gpt-5.4": _GPT_5_4,
    "gpt-6.2": replace(_GPT_5_4, each_tool=10),
    "gemini-2.0": Style("their bare strings", rendering.as_gemini_strings, argument=0),
    "gemini-2.5": replace(_GEMINI, render=partial(rendering.as_gemini_declaration, quote='"')),
    "gemini-3": _GEMINI,
    "chat-template": Style(
        "JSON", rendering.as_chat_template_line, 3, 5, 5, tools=80, call=12, result=6
    ),
}
# Chat Completions frames the same models differently from Responses.
_O_SERIES_CHAT = replace(_O_SERIES, tools=17, response_format=8, call=8, parallel=4)
_GPT_5_CHAT = replace(_O_SERIES_CHAT, tools=97)
_CHAT_STYLES: dict[Layout, Style] = {
    "gpt-4": replace(
        _GPT_4, tools=12, tools_without_system=2, response_format=8, call=5, parallel=6
    ),
    "o-series": _O_SERIES_CHAT,
    "gpt-5": _GPT_5_CHAT,
    "gpt-5.4": _GPT_5_CHAT,
    "gpt-6.2": replace(_GPT_5_CHAT, each_tool=10),
}


def style_of(profile: ModelProfile, api: Api) -> Style:
    usual = _STYLES[profile.layout]
    return _CHAT_STYLES.get(profile.layout, usual) if api == Api.OPENAI_CHAT else usual
