"""Has the model draft questions and tasks for a catalog. They are saved as model-labelled."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tooltax._util.text import compact_json, one_line, plural
from tooltax._util.writing import write_atomically
from tooltax.catalog import Catalog, Json, Server, Tool, digest
from tooltax.errors import TooltaxError
from tooltax.policy import Policy
from tooltax.runtime import Backend
from tooltax.schema import ArgumentCheck, parameters
from tooltax.surface import signature
from tooltax.trials.agent import RunLimits
from tooltax.trials.experiment import Experiment, PlannedRequests
from tooltax.trials.runs import Run
from tooltax.trials.scheduling import Block, Job
from tooltax.trials.tasks import FORMAT

LABELS = "model-labelled"
DRAFTED_QUESTIONS = "drafted-questions.jsonl"

_ASK_FOR_QUESTIONS = """\
An assistant has this tool:

{tool}

Write {count} that a user might type, for which this tool is the right one. Use concrete values. \
Do not name the tool or copy its description. Write one on each line, and nothing else."""
_ASK_FOR_TASK = """\
An assistant has this tool:

{tool}

Write one request that a user might type, which one call of this tool fulfils. It must state \
every value that the call needs, and must not name the tool. Answer with only this JSON:
{{"prompt": "the request", "arguments": {{"parameter": "value"}}}}"""
_NO_TOOL_PROMPTS = ("What is 12 times 12?", "What is the opposite of 'narrow'?", "Say hello.")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")


async def draft_questions(
    experiment: Experiment, tools: Sequence[Tool], per_tool: int, then: Sequence[PlannedRequests]
) -> Path | None:
    """Draft labelled queries into the folder, and return their file. None for a dry run."""
    if _drafted_before(experiment, path := experiment.store.folder / DRAFTED_QUESTIONS):
        return path
    count = plural(per_tool, "different request")
    prompts = [_ASK_FOR_QUESTIONS.format(tool=_shown(tool), count=count) for tool in tools]
    if (answers := await _ask(experiment, prompts, "questions", then)) is None:
        return None
    records = [
        {"query": query, "expected": [tool.key], "labels": LABELS}
        for tool, answer in zip(tools, answers, strict=True)
        for query in _requests(answer, tool)[:per_tool]
    ]
    text = "".join(f"{compact_json(record)}\n" for record in records)
    return _save(experiment, path, text, len(records), "question")


async def draft_tasks(
    experiment: Experiment, tools: Sequence[Tool], then: Sequence[PlannedRequests]
) -> Path | None:
    """Draft one task for each tool. Nothing tells which are common, so half are called so."""
    import tomlkit

    if _drafted_before(experiment, path := experiment.store.folder / "drafted-tasks.toml"):
        return path
    prompts = [_ASK_FOR_TASK.format(tool=_shown(tool)) for tool in tools]
    if (answers := await _ask(experiment, prompts, "tasks", then)) is None:
        return None
    drafts = list(filter(None, map(_task, answers, tools)))
    tasks = [
        draft | {"kind": "common" if place < len(drafts) / 2 else "long-tail"}
        for place, draft in enumerate(drafts)
    ]
    tasks += [
        {"id": f"no-tool-{number}", "kind": "no-tool", "prompt": prompt}
        for number, prompt in enumerate(_NO_TOOL_PROMPTS, start=1)
    ]
    text = tomlkit.dumps({"format": FORMAT, "labels": LABELS, "task": tasks})
    return _save(experiment, path, text, len(drafts), "task")


def _drafted_before(experiment: Experiment, path: Path) -> bool:
    """Say whether the file exists. It is never rewritten, as the user may have edited it."""
    if found := path.exists():
        experiment.notice(f"Using {path}, drafted earlier.")
    return found


async def _ask(
    experiment: Experiment, prompts: Sequence[str], what: str, then: Sequence[PlannedRequests]
) -> list[str] | None:
    """Return the model's answers. The estimate includes the requests that `then` follow."""
    nothing = Backend(Catalog((Server("none"),)))
    async with experiment.host(nothing, Policy(), "static") as host:

        async def perform(name: str, prompt: str) -> Run:
            run = Run(name, "draft", prompt=prompt)
            await experiment.agent.converse(host, run, RunLimits())
            return run

        names = [
            f"draft/{digest([experiment.settings.fingerprint(), prompt])}" for prompt in prompts
        ]
        sizes = [len(prompt) // 3 for prompt in prompts]
        jobs = {
            name: Job(name, partial(perform, name, prompt), experiment.dollars(size))
            for name, prompt, size in zip(names, prompts, sizes, strict=True)
        }
        if not all(map(experiment.store.done, jobs)):
            work = f"Drafting {what} for {plural(len(prompts), 'tool')}, and running them,"
            experiment.announce(work, [*(PlannedRequests(1, size) for size in sizes), *then])
            if experiment.settings.dry_run:
                return None
            await experiment.run([Block(list(jobs.values()))])
    runs = [experiment.store.latest.get(name) for name in names]
    # With some left out, a resumed experiment would ask other questions than the first.
    if unfinished := [name for name in names if not experiment.store.done(name)]:
        failed = experiment.store.latest.get(unfinished[0])
        cause = failed.detail if failed else "it would pass --max-cost"
        raise TooltaxError(f"Drafting {what} stopped: {cause}. Run it again to go on.")
    return [run.answer if run else "" for run in runs]


def _shown(tool: Tool) -> str:
    return f"{tool.name}\n{signature(tool, 1500).text}"


def _requests(answer: str, tool: Tool) -> list[str]:
    lines = (_LIST_MARK.sub("", line).strip().strip('"“”') for line in answer.splitlines())
    # A name that is a plain word, such as `search`, gives nothing away.
    telling = tool.name.casefold() if not tool.name.isalpha() else "\0"
    usable = (
        one_line(line, 400)
        for line in lines
        if len(line) >= 8 and not line.endswith(":") and telling not in line.casefold()
    )
    return list(dict.fromkeys(usable))


def _task(answer: str, tool: Tool) -> Json | None:
    draft = None
    with suppress(ValueError, RecursionError):
        draft = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
    match draft:
        case {"prompt": str(prompt), "arguments": dict(arguments)} if prompt.strip():
            if ArgumentCheck(tool.input_schema).errors(arguments):
                return None
            # Only what the request spells out can be asked of the model.
            stated = {
                name: {"$contains": value} if isinstance(value, str) else value
                for name, value in arguments.items()
                if name in parameters(tool.input_schema)
                and isinstance(value, str | int | float)
                and str(value).casefold() in prompt.casefold()
            }
            call = {"tool": tool.key, "arguments": stated}
            return {"id": tool.key, "prompt": one_line(prompt), "calls": [call]}
    return None


def _save(experiment: Experiment, path: Path, text: str, count: int, noun: str) -> Path:
    if not count:
        raise TooltaxError(
            f"{experiment.settings.endpoint.model} drafted no usable {noun}. Give your own with "
            f"--{noun}s FILE: see docs/trials.md."
        )
    write_atomically(path, text)
    experiment.notice(
        f"{plural(count, f'{LABELS} {noun}')} in {path}. Read them: they may be wrong."
    )
    return path
