"""How many later calls a plan spares a search, and how fast it is made. The usage is simulated."""

import json
import random
import statistics
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import tooltax
from benchmarks.support import TOOLTAX, argument_parser, first_and_repeat, print_table, time_command
from tooltax.cost import Meter
from tooltax.planning import PlanEstimator, PlanOptions, plan_policy
from tooltax.sessions import CallCounts

OPENAI_MODEL = "gpt-5.5"
DRAWS = 20
FAVOURITES = 10
FAVOURED_SHARE = 0.8
CALLS = 1000
LOGGED_CALLS = 100_000


def simulated_calls(keys, favourites, count, rng):
    """The favourites share 80% of the calls evenly, and all the other tools the rest."""
    others = [key for key in keys if key not in favourites]
    return [
        rng.choice(favourites if rng.random() < FAVOURED_SHARE else others) for _ in range(count)
    ]


def later_calls_without_search(catalog, meter, budget, seed):
    """Plans on one run of calls, and scores on a second. Also returns what the model is shown."""
    rng, keys = random.Random(seed), [tool.key for tool in catalog]
    favourites = rng.sample(keys, FAVOURITES)
    past, later = (simulated_calls(keys, favourites, CALLS, rng) for _ in range(2))
    plan = plan_policy(
        PlanEstimator.of(catalog, meter, CallCounts(Counter(past))), PlanOptions(budget=budget)
    )
    shown = plan.estimator.shown(plan.surface)
    return sum(key in plan.after.ready for key in later) / CALLS, shown.total


def print_shares(catalog):
    rows = []
    for meter, budget in product((Meter(), Meter(OPENAI_MODEL)), (750, 1000, None)):
        draws = [later_calls_without_search(catalog, meter, budget, seed) for seed in range(DRAWS)]
        shares, tokens = zip(*draws, strict=True)
        rows.append(
            [
                meter.model.id,
                f"--budget {budget}" if budget else "default",
                f"{statistics.median(shares):.1%}",
                f"{min(shares):.1%} to {max(shares):.1%}",
                f"{statistics.median(tokens):,.0f}",
            ]
        )
    header = ["Later calls with no search, median", "Range", "Tokens shown, median"]
    print_table(["Model", "Plan", *header], rows)


def write_log(path, calls):
    with path.open("w") as stream:
        for number, key in enumerate(calls):
            record = {"format": 1, "time": 1.8e9 + number, "key": key, "outcome": "ok"}
            stream.write(json.dumps(record | {"searched": False}) + "\n")


def write_history(path, calls, megabytes):
    """In Claude Code's form: each call is followed by a result of 4 kB."""
    stamp = {"timestamp": "2027-01-02T10:00:00.000Z", "sessionId": "s"}
    result = {"type": "tool_result", "content": "word " * 800}
    answer = json.dumps({"type": "user", "message": {"content": [result]}} | stamp)
    with path.open("w") as stream:
        for number in range(megabytes * 2**20 // len(answer)):
            name = f"mcp__{calls[number % len(calls)]}"
            use = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            call = json.dumps({"type": "assistant", "message": {"content": [use]}} | stamp)
            stream.write(f"{call}\n{answer}\n")


def print_timings(catalogs, catalog, folder):
    rng, keys = random.Random(0), [tool.key for tool in catalog]
    calls = simulated_calls(keys, rng.sample(keys, FAVOURITES), LOGGED_CALLS, rng)
    usage = folder / "usage.jsonl"
    command = [*TOOLTAX, "plan", catalogs, "--usage", usage, "--dry-run", "-o", folder / "p.toml"]
    write_log(usage, calls)
    rows = [
        [f"{LOGGED_CALLS:,} logged calls {' '.join(more)}", *first_and_repeat([*command, *more])]
        for more in ([], ["--budget", "750"])
    ]
    for megabytes in (100, 1024):
        write_history(usage, calls, megabytes)
        rows.append([f"A history of {megabytes:,} MB", time_command(command, runs=1), ""])
    print_table([f"plan on {len(catalog)} tools", "First run", "Repeat"], rows)


def main():
    catalogs = argument_parser(__doc__).parse_args().data / "catalogs"
    catalog = tooltax.load(catalogs)
    print_shares(catalog)
    with tempfile.TemporaryDirectory() as folder:
        print_timings(catalogs, catalog, Path(folder))


if __name__ == "__main__":
    main()
