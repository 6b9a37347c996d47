import os

import pytest

from tests.real_clients.machine import COMMANDS, Machine, why_unavailable


@pytest.fixture(params=COMMANDS)
def machine(request, home):
    programs = os.environ.get("TOOLTAX_TEST_CLIENTS")
    if reason := why_unavailable(request.param, programs):
        pytest.skip(f"{reason}; see TOOLTAX_TEST_CLIENTS in docs/architecture.md")
    return Machine(request.param, home, programs)
