"""The manual against the code. Pages with examples of their own are tested with their package."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.docs import reference
from tests.support import definition, run_tooltax, save_list

ROOT = reference.PAGE.parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {name: (command, context) for name, command, context in reference.commands()}
COMMAND_LINE = re.compile(r"(?:^\s*(?:\$ )?|`)tooltax (\w+) ([^`\n|]*)", re.MULTILINE)


def test_the_command_reference_is_current():
    stored = reference.PAGE.read_text(encoding="utf-8")
    assert stored == reference.page(), "run `python -m tests.docs.reference`"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name):
    command, context = COMMANDS[name]
    assert re.search(rf"Examples?:\n.*tooltax {name}", command.get_help(context), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_the_manual_use_options_that_exist(page):
    unknown = []
    for name, rest in COMMAND_LINE.findall(page.read_text(encoding="utf-8")):
        if name in COMMANDS:
            known = {flag for option in COMMANDS[name][0].params for flag in option.opts} | {
                "--help"
            }
            own = shlex.split(f" {rest} ".partition(" -- ")[0].replace("\\", ""), comments=True)
            unknown += [
                (name, word) for word in own if re.match(r"--?\w", word) and word not in known
            ]
    assert not unknown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_manual_lead_somewhere(page):
    broken = []
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert not broken


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    dropped = r"\]\(.*?\)|[^\w -]"  # A heading that is a link is named by its text.
    return {re.sub(dropped, "", heading.lower()).replace(" ", "-") for heading in headings}


def test_no_help_loads_a_heavy_library():
    script = "import sys; from tests.docs import reference; reference.page(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    heavy = {
        "mcp",
        "numpy",
        "onnxruntime",
        "ctok",
        "genai_prices",
        "openai",
        "anthropic",
        "jinja2",
        "pydantic",
    }
    assert not heavy.intersection(loaded)


@pytest.mark.parametrize("line", ["audit", "snapshot", "plan --dry-run", "export --api anthropic"])
def test_a_repeat_on_a_saved_list_loads_neither_the_sdk_nor_pydantic(line, tmp_path):
    saved = save_list(tmp_path / "tools.json", [definition("read_file")])
    words = [sys.executable, "-X", "importtime", "-m", "tooltax", *line.split(), saved]
    for _ in range(2):
        run = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "tooltax.catalog" in run.stderr
    assert not re.search(r"\| +(mcp|pydantic)$", run.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("audit --client cu", "cursor"), ("install ge", "gemini"), ("example ho", "home")],
)
def test_the_shell_completes_names(typed, offered):
    shell = {"COMP_WORDS": f"tooltax {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = run_tooltax(env=os.environ | shell | {"_TOOLTAX_COMPLETE": "bash_complete"})
    assert done.stdout.split() == [f"plain,{offered}"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tooltax_is_installed_by_path(page):
    assert not re.search(r"pipx? install ['\"]?tooltax", page.read_text(encoding="utf-8"))
