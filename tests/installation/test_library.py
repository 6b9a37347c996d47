"""The library inside another program, whose MCP SDK may be too old for tooltax to connect with."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tooltax.hosts import Host


def get_weather(city: str) -> str:
    """Get the weather forecast of a city."""
    return f"Rain in {city}."


def test_a_host_calls_a_function(monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    call = {"type": "tool_use", "id": "a", "name": "get_weather", "input": {"city": "Oslo"}}
    with Host(get_weather, model="claude-sonnet-5-5") as host:
        chat = host.conversation()
        chat.ask("Will it rain in Oslo?")
        chat.request(max_tokens=100)
        chat.receive({"role": "assistant", "content": [call], "stop_reason": "tool_use"})
        assert "Rain in Oslo." in json.dumps(chat.messages[-1])


@pytest.mark.parametrize("framework", ["langchain", "pydantic_ai"])
def test_an_adapter_needs_no_mcp_sdk(framework, monkeypatch):
    if not find_spec(framework):
        pytest.skip(f"{framework} is not installed")
    monkeypatch.setenv("TOOLTAX_ENCODER", "none")
    program = (
        "import asyncio, sys; from tests.hosts import frameworks; sys.modules['mcp'] = None\n"
        f"print(asyncio.run(frameworks.with_{framework}()))"
    )
    root = Path(__file__).parents[2]
    said = subprocess.check_output([sys.executable, "-c", program], cwd=root, text=True)
    assert said.splitlines()[-1] == "Rain in Oslo."
