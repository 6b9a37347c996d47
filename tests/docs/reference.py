"""Writes docs/commands.md from each command's --help: `python -m tests.docs.reference`."""

import re
from collections import Counter
from pathlib import Path

import click

from tooltax.cli.app import COMMANDS, app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
_WIDTH = 96

# The page that explains each command.
_TOPICS = {
    "audit": "audit.md",
    "profile": "profile.md",
    "record": "record.md",
    "snapshot": "ci.md",
    "diff": "ci.md",
    "search": "search.md",
    "recall": "search.md",
    "plan": "plan.md",
    "wrap": "wrap.md",
    "serve": "gateway.md",
    "install": "install.md",
    "uninstall": "install.md",
    "status": "install.md",
    "export": "hosts.md",
    "sweep": "trials.md",
    "compare": "trials.md",
    "login": "login.md",
    "logout": "login.md",
    "hook": "install.md#remote-servers",
    "example": "examples.md",
}

_INTRODUCTION = """\
# Commands

```sh
tooltax audit example:orders --format json -o audit.json
tooltax audit --help    # the same options as here, with examples
```

Each heading links to the page that explains the command. Results go to standard output, and notices
to standard error. Without a terminal no command waits for an answer.
`--format` is `text` by default.

| Exit status | Meaning |
|---|---|
| 0 | Done, also for an audit that says it is partial. |
| 1 | A gate that was asked for failed, or could not see every server. |
| 2 | Bad input, or nothing could be read. |
| 130, 141 | Ended by Ctrl-C; the reader of its output left. |
"""

_ENVIRONMENT = """\
## Shell and environment

For completion, put one of these in your shell's start-up file:

```sh
eval "$(tooltax --completion bash)"
eval "$(tooltax --completion zsh)"    # after compinit
tooltax --completion fish | source
tooltax --completion powershell | Out-String | Invoke-Expression
```

`TOOLTAX_HOME` moves caches and logs out of the platform's folders. `NO_COLOR` turns colour off.
Text wraps at the terminal's width, at 80 columns in a pipe, or at `COLUMNS`. On Windows, tooltax
expands a `*` in a source itself.

`python -m tests.docs.reference` generates this page.
"""


def commands():
    root = app.context_class(app, info_name="tooltax", **app.context_settings)
    for name in (name for section in COMMANDS.values() for name in section):
        command = app.get_command(root, name)
        yield name, command, command.context_class(command, root, name)


def page():
    records = {name: _records(command, context) for name, command, context in commands()}
    sources = _take_common(records, [name for name in records if _takes_sources(records[name])])
    trials = _take_common(records, ["sweep", "compare"], keep=("--policy", "--price"))
    shared = _shared(record for own in records.values() for record in own)
    sections = [
        "## Shared options\n",
        f"Every command that takes a [source](sources.md):\n\n{_block(_formatter(), sources)}",
        f"`sweep` and `compare`:\n\n{_block(_formatter(), trials)}",
        f"The commands that name them below:\n\n{_block(_formatter(), shared)}",
    ]
    for name, command, context in commands():
        formatter = _formatter()
        formatter.write_usage(
            context.command_path, " ".join(command.collect_usage_pieces(context)), ""
        )
        own = [record for record in records[name] if record not in shared]
        summary = command.help.splitlines()[0]
        section = f"## [{name}]({_TOPICS[name]})\n\n{summary}\n\n{_block(formatter, own)}"
        if flags := [f"`{_flag(record)}`" for record in records[name] if record in shared]:
            section += f"\nShared: {', '.join(flags)}.\n"
        sections.append(section)
    return "\n".join([_INTRODUCTION, *sections, _ENVIRONMENT])


def _records(command, context):
    """Return each parameter's flags and help. The introduction explains `--format`."""
    records = filter(None, (param.get_help_record(context) for param in command.params))
    return [(flags, "" if "--format" in flags else text) for flags, text in records if text]


def _takes_sources(records):
    return any(_flag(record) == "SOURCE" for record in records)


def _take_common(records, names, keep=()):
    """Remove and return the options that all these commands have."""
    common = [
        record
        for record in records[names[0]]
        if _flag(record) not in keep and all(record in records[name] for name in names)
    ]
    for name in names:
        records[name] = [record for record in records[name] if record not in common]
    return common


def _shared(records):
    """Return each option's most common help, where more than one command has it."""
    by_flag = {}
    for record, count in Counter(records).most_common():
        if count > 1 and _flag(record) != "--format":
            by_flag.setdefault(_flag(record), record)
    return list(by_flag.values())


def _flag(record):
    return re.search(r"--[\w-]+|[A-Z]+", record[0])[0]


def _formatter():
    return click.HelpFormatter(width=_WIDTH)


def _block(formatter, records):
    if records:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_dl(records)
    return f"```text\n{formatter.getvalue()}```\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
