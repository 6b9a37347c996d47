"""The tokens of the first tool list in each mode, and with every tool named."""

from benchmarks.support import argument_parser, print_table
from tooltax import Policy, Surface, load
from tooltax.catalog import Catalog
from tooltax.cost import TokenCounter

MODELS = ("claude-sonnet-5-5", "gpt-5.5")
POLICIES = {
    "static": Policy(access="read-write", mode="static"),
    "brief": Policy(access="read-write", mode="brief"),
    "named": Policy(access="read-write", named=("*",)),
    "progressive": Policy(access="read-write"),
}


def tokens(catalog, policy, model=MODELS[0]):
    return TokenCounter(model).total(Surface(catalog, POLICIES[policy]).tools)


def main():
    catalog = load(argument_parser(__doc__).parse_args().data / "catalogs")
    rows = [[name, *(f"{tokens(catalog, name, model):,}" for model in MODELS)] for name in POLICIES]
    print_table([f"{len(catalog)} tools", *MODELS], rows)
    rows = []
    for server in catalog.servers:
        whole, brief = (tokens(Catalog((server,)), name) for name in ("static", "brief"))
        rows.append([server.name, f"{whole:,}", f"{brief:,}", f"{1 - brief / whole:.0%}"])
    print_table(["", "static", "brief", "saved"], rows)


if __name__ == "__main__":
    main()
