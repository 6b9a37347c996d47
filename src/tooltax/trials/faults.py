"""What a provider's error means for a run, and for the experiment."""

import re
from typing import Literal

from tooltax.errors import TooltaxError
from tooltax.providers import Endpoint
from tooltax.trials.records import Status

# The wording of Anthropic, OpenAI, Gemini, vLLM, llama.cpp and LM Studio.
_OVERFLOW = re.compile(
    r"prompt is too long|context.?(length|window|size)|exceeds the maximum number of tokens"
    r"|maximum model length|too many tokens|request.too.large",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|spend_limit|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"invalid.api.key|api key not valid|incorrect api key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown) model|not a valid model"
    r"|model.{0,80}(not found|does not exist)",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"does not support tools|enable-auto-tool-choice", re.IGNORECASE)


class RunFault(Exception):
    """The run cannot be scored. The experiment goes on."""

    def __init__(self, status: Status, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def classify(
    code: int, text: str, endpoint: Endpoint
) -> Literal["overflow", "refused", "limited", "failed"]:
    """Raises `TooltaxError` for what no later request would get past. `text` has no secrets."""
    said = f"{endpoint.host} answered {code}: {text}"
    if code in (401, 403) or _BAD_KEY.search(text):
        raise TooltaxError(f"The key is missing or refused. Set {endpoint.key_variable}. {said}")
    if code == 402 or _NO_CREDIT.search(text):
        raise TooltaxError(f"The account of {endpoint.key_variable} is out of credit. {said}")
    if code == 413 or (code != 404 and _OVERFLOW.search(text)):
        # OpenAI answers so, with 429, when one request passes a minute's whole allowance.
        return "refused" if code == 429 else "overflow"
    if code in (404, 405) or (code < 500 and _BAD_MODEL.search(text)):
        raise TooltaxError(
            f"The model {endpoint.model!r} was not found. Check LLM_MODEL or --model, and that "
            f"LLM_BASE_URL or --base-url ends as the endpoint wants, such as in /v1. {said}"
        )
    if _NO_TOOLS.search(text):
        raise TooltaxError(f"{endpoint.model!r} takes no tools. Set LLM_MODEL or --model. {said}")
    if "tools with reasoning_effort are not supported" in text:
        raise TooltaxError(
            f"While it reasons, {endpoint.model!r} takes no tools on Chat Completions. "
            f"Add --api openai-responses. {said}"
        )
    if code in (429, 529):
        return "limited"
    return "failed" if code >= 500 or code in (408, 409) else "refused"
