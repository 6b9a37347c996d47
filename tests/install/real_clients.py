"""How the real clients are found and run headless."""

import json
import os
import shutil
import subprocess
import sys

import pytest

OFFLINE = ["unshare", "--net", "--pid", "--fork", "--mount-proc"]


def found_program(name):
    found = shutil.which(name, path=os.environ.get("TOOLTAX_TEST_CLIENTS", os.devnull))
    if not found or sys.platform != "linux":
        pytest.skip(f"TOOLTAX_TEST_CLIENTS has no {name}")
    if subprocess.run([*OFFLINE, "true"], capture_output=True).returncode:
        pytest.skip("cannot switch the network off")
    return found


MOCK = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{url}/v1"}, "models": {"m": {}}}
COMMANDS = {
    "claude-code": ["ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=dummy", "claude", "-p", "Go."],
    "codex": [
        *("codex", "exec", "--skip-git-repo-check", "-m", "m", "-c", "model_provider='mock'"),
        *("-c", "model_providers.mock={name='mock',base_url='{url}/v1'}", "Go."),
    ],
    "gemini": [
        *("GOOGLE_GEMINI_BASE_URL={url}", "GEMINI_API_KEY=dummy"),
        *("GEMINI_CLI_TRUST_WORKSPACE=true", "gemini", "-m", "gemini-2.5-pro", "-p", "Go."),
    ],
    "opencode": [
        f"OPENCODE_CONFIG_CONTENT={json.dumps({'provider': {'mock': MOCK}})}",
        *("OPENCODE_DISABLE_MODELS_FETCH=1", "opencode", "run", "-m", "mock/m", "Go."),
    ],
    "copilot": [
        *("COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL={url}/v1", "COPILOT_MODEL=m"),
        *("copilot", "-p", "Go.", "--allow-tool", "db(insert)", "tooltax(insert)"),
        "tooltax(call_write_tool)",
    ],
    "cline": [
        *("sh", "-c"),
        "cline auth -p openai-compatible -k dummy -m m -b {url}/v1 && "
        "cline --act --auto-approve true 'Go on.'",
    ],
}
