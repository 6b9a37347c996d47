"""Writes docs/commands.md from each command's --help: `python -m tests.docs.reference`."""

import re
from collections import Counter
from pathlib import Path

import click

from tooltax.cli.app import COMMANDS, app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
_WIDTH = 96

_INTRODUCTION = """\
# Commands

Generated from each command's `--help` by `python -m tests.docs.reference`.

Results go to standard output, and progress and notices to standard error. Without a terminal no
command waits for an answer. Caches and logs live in the platform's folders, or under
`TOOLTAX_HOME` where that is set.

Text is as wide as the terminal, and 80 columns in a pipe; `NO_COLOR` turns colour off. Set
`COLUMNS=1000` to keep each notice and error on one line. On Windows, tooltax expands a `*` in a
source itself.

| Shell | For completion, put this in its start-up file |
|---|---|
| bash | `eval "$(tooltax --completion bash)"` |
| zsh | `eval "$(tooltax --completion zsh)"`, after `compinit` |
| fish | `tooltax --completion fish \\| source` |
| PowerShell | `tooltax --completion powershell \\| Out-String \\| Invoke-Expression` |

| Exit status | Meaning |
|---|---|
| 0 | Done, also for an audit that says it is partial. |
| 1 | A gate that was asked for failed, or could not see every server. |
| 2 | Bad input, or nothing could be read. |
| 130, 141 | Ended by Ctrl-C; the reader of its output left. |
"""


def commands():
    root = app.context_class(app, info_name="tooltax", **app.context_settings)
    for name in (name for section in COMMANDS.values() for name in section):
        command = app.get_command(root, name)
        yield name, command, command.context_class(command, root, name)


def page():
    records = {
        name: [record for param in command.params if (record := param.get_help_record(context))]
        for name, command, context in commands()
    }
    shared = _shared(record for own in records.values() for record in own)
    sections = [f"## Shared options\n\n{_block(_formatter(), shared)}"]
    for name, command, context in commands():
        formatter = _formatter()
        command.format_usage(context, formatter)
        command.format_help_text(context, formatter)
        own = [record for record in records[name] if record[1] and record not in shared]
        section = f"## {name}\n\n{_block(formatter, own)}"
        if flags := [f"`{_flag(record)}`" for record in records[name] if record in shared]:
            section += f"\nShared: {', '.join(flags)}.\n"
        sections.append(section)
    return "\n".join([_INTRODUCTION, *sections])


def _shared(records):
    """Returns each option's most common help, where more than one command has it."""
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
