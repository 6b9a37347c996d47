import subprocess
import sys

import pytest

from tests.cost.test_request import conversation
from tooltax.providers import CONSTRAINTS, Api, read_prompt


@pytest.mark.parametrize("api", Api)
def test_every_api_reads_as_the_same_conversation(api):
    prompt = read_prompt(conversation(api), api)
    system, question, reply, answer = prompt.messages

    assert (system.role, system.texts, question.texts) == ("system", ["S"], ["Q"])
    assert [call.name for call in reply.calls] == [result.name for result in answer.results]
    assert "R" in answer.results[0].texts[0] and not answer.texts
    assert [tool["name"] for tool in prompt.tools] == ["stock"]
    assert answer.position == len(conversation(api)[api.spec.history_field]) - 1
    assert not prompt.unanswered


def test_the_specs_name_every_constraint_and_no_other():
    named = {name for api in Api for name in api.spec.constraints}
    assert named == {constraint.id for constraint in CONSTRAINTS}


def test_reading_loads_no_dialect_constraint_or_tokenizer():
    script = (
        "import sys; from tooltax.providers import Api, read_prompt, read_usage\n"
        "read_prompt({'messages': []}, Api.ANTHROPIC); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    for name in ("dialect", "constraints", "tooltax.cost", "openai.messages"):
        assert name not in loaded
