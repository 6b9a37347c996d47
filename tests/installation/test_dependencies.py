"""What is installed on each platform, and what tooltax does without the rest."""

import ast
import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import definition, save_list
from tooltax.cost import TokenCounter

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NOT_EVERYWHERE = {"bpe-openai", "onnxruntime", "pystemmer"}
TOOLS = [
    definition("get_forecast", "Gets the weather forecast of a city.", ["city"], city="string"),
    definition("send_invoice", "Sends an invoice to a customer by email.", invoice_id="integer"),
]


@pytest.mark.parametrize(
    ("system", "machine", "python", "missing"),
    [
        ("linux", "x86_64", "3.12", set()),
        ("linux", "aarch64", "3.14", set()),
        ("darwin", "arm64", "3.13", set()),
        ("win32", "AMD64", "3.11", set()),
        ("darwin", "arm64", "3.15", {"onnxruntime", "pystemmer"}),
        ("darwin", "x86_64", "3.13", {"bpe-openai", "onnxruntime"}),
        ("win32", "ARM64", "3.13", {"bpe-openai"}),
    ],
)
def test_a_platform_lacks_only_what_has_no_wheel_for_it(system, machine, python, missing):
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    requirements = map(Requirement, PROJECT["dependencies"])
    installed = {
        req.name for req in requirements if not req.marker or req.marker.evaluate(platform)
    }
    assert NOT_EVERYWHERE - installed == missing


@pytest.mark.parametrize(
    ("tag", "missing"),
    [("manylinux_2_28_x86_64", set()), ("musllinux_1_2_x86_64", {"bpe-openai", "onnxruntime"})],
)
def test_a_build_on_musl_leaves_out_what_has_no_wheel_there(tag, missing, monkeypatch):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: iter([tag]))
    built = ProjectMetadata(str(ROOT), PluginManager()).core.dependencies
    assert NOT_EVERYWHERE - {Requirement(line).name for line in built} == missing


def test_every_library_that_is_imported_is_declared():
    lines = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        if "adapters" in path.parts:  # Each is imported by a program that has its framework.
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    undeclared = {
        module
        for module, distributions in packages_distributions().items()
        if module in imported - {"tooltax"}
        and declared.isdisjoint(map(canonicalize_name, distributions))
    }
    assert not undeclared


def without_wheels(*arguments):
    """Runs tooltax as if the libraries that some platform lacks were not installed."""
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['bpe_openai', 'onnxruntime', 'Stemmer']))\n"
        "from tooltax.__main__ import main; main()"
    )
    command = [sys.executable, "-c", program, *map(str, arguments), "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stdout + done.stderr


def test_without_its_tokenizer_a_count_is_close_and_says_that_it_is_an_estimate(tmp_path):
    report, _ = without_wheels("audit", save_list(tmp_path / "a.json", TOOLS), "--model=gpt-4o")
    assert report["estimated"]
    assert "bpe-openai" in report["method"]
    assert report["tokens"] == pytest.approx(TokenCounter("gpt-4o").total(TOOLS), rel=0.15)


def test_without_onnxruntime_search_goes_by_keywords_and_says_why(tmp_path):
    _, said = without_wheels("search", "sending invoices", save_list(tmp_path / "a.json", TOOLS))
    assert "send_invoice" in said
    assert "onnxruntime" in said
