"""How `diff` and `snapshot` scale, also when every tool is renamed and changed."""

import json
import random
import tempfile
from itertools import product
from pathlib import Path

from benchmarks.support import TOOLTAX, argument_parser, first_and_repeat, print_table
from tooltax import Catalog, load
from tooltax.cost import Meter
from tooltax.diff import compare


def one_server(tools, copies, path, *, edited=False):
    """All in one server, which is the hardest case for finding renames."""
    made = []
    for copy in range(copies):
        for number, tool in enumerate(tools):
            name = f"{tool['name']}_{copy * len(tools) + number}"
            description = f"{tool.get('description', '')} Region {copy}."
            made.append(tool | {"name": name, "description": description})
            if edited:
                schema = tool["inputSchema"]
                properties = schema.get("properties", {}) | {"dry_run": {"type": "boolean"}}
                made[-1] |= {
                    "name": f"v2_{name}",
                    "inputSchema": schema | {"properties": properties},
                }
    path.write_text(json.dumps({"tools": made}))
    return path


def false_renames(lists):
    """A quarter of each server's tools is swapped for another quarter, so no rename is true."""
    swapped = renamed = 0
    meter = Meter()
    for catalog, seed in product(map(load, lists), range(3)):
        tools = random.Random(seed).sample(catalog.tools, len(catalog))
        count = len(tools) // 4
        old, new = Catalog.of(tools[count:]), Catalog.of(tools[:count] + tools[2 * count :])
        swapped += count
        renamed += sum(change.kind == "renamed" for change in compare(old, new, meter).changes)
    return swapped, renamed


def main():
    data = argument_parser(__doc__).parse_args().data
    lists = sorted((data / "catalogs").glob("*.json"))
    tools = [tool for path in lists for tool in json.loads(path.read_bytes())["tools"]]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for copies in (1, 8):
            old = one_server(tools, copies, Path(scratch, "old.json"))
            new = one_server(tools, copies, Path(scratch, "new.json"), edited=True)
            cases = {
                "snapshot": ["snapshot", old],
                "diff, no change": ["diff", old, old],
                "diff, all renamed and changed": ["diff", old, new],
            }
            rows += [
                [case, f"{copies * len(tools):,}", *first_and_repeat([*TOOLTAX, *command], runs=1)]
                for case, command in cases.items()
            ]
    print_table(["Command", "Tools", "First run", "Again"], rows)
    print_table(["Tools swapped for others", "Taken for renames"], [false_renames(lists)])


if __name__ == "__main__":
    main()
