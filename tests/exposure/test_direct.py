"""The tokens that a client loads, in its own model."""

from tests.support import catalog_of, definition
from tooltax.clients import CLIENTS, UNKNOWN_CLIENT, ClientSetup
from tooltax.cost import Meter
from tooltax.exposure import client_load

TOOLS = [
    definition(f"read_{n}", "Reads one row of a table by its key.", key="string") for n in range(20)
]
CATALOG = catalog_of(db=TOOLS)


def load(profile, meter):
    return client_load(ClientSetup(profile), CATALOG, meter)


def test_a_client_is_counted_and_priced_in_its_own_model_unless_one_is_named():
    meter = Meter()
    gemini, zed = load(CLIENTS["gemini"], meter), load(CLIENTS["zed"], meter)
    assert (gemini.meter.model.provider, zed.meter) == ("google", meter)
    assert gemini.full_tokens == Meter(gemini.meter.model.id).request(CATALOG.tools)
    assert gemini.cost != zed.cost
    assert load(CLIENTS["gemini"], Meter("gpt-5.5")).meter.model.id == "gpt-5.5"


def test_only_an_unknown_client_is_charged_the_hidden_prompt():
    meter = Meter()
    assert load(UNKNOWN_CLIENT, meter).up_front_tokens == meter.request(CATALOG.tools)
    assert load(CLIENTS["zed"], meter).up_front_tokens == meter.total(CATALOG.tools)
