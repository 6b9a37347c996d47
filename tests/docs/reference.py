"""Writes docs/commands.md from each command's --help: `python -m tests.docs.reference`."""

from pathlib import Path

from tooltax.cli.app import COMMANDS, app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"

_INTRODUCTION = """\
# Commands

Generated from `--help` by `python -m tests.docs.reference`.

Results go to standard output, and progress and notices to standard error. Without a terminal no
command waits for an answer. Caches and logs live in the platform's folders, or under
`TOOLTAX_HOME` where that is set.

Text is as wide as the terminal, and 80 columns in a pipe; `NO_COLOR` turns colour off. Set
`COLUMNS=1000` to keep each notice and error on one line. No word is broken, nor is a line of
`serve`'s log. A long suggested command goes on after a backslash. On Windows it stays on one line,
quoted for PowerShell and cmd, and tooltax expands a `*` in a source itself.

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
    root = app.context_class(app, info_name="tooltax", terminal_width=96, **app.context_settings)
    for name in (name for section in COMMANDS.values() for name in section):
        command = app.get_command(root, name)
        yield name, command, command.context_class(command, root, name)


def page():
    sections = [
        f"## {name}\n\n```text\n{command.get_help(context)}\n```\n"
        for name, command, context in commands()
    ]
    return "\n".join([_INTRODUCTION, *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
