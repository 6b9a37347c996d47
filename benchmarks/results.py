"""Shapes real tool results, beside peers and a plain cut, and times results of up to 100 MB.

    python -m benchmarks.results --data DIR [--peers VENV/bin] [--megabytes 1,10,100]

The peers are those of `pip install terse-mcp headroom-ai`, each with its defaults. They download
a tokenizer, unless TIKTOKEN_CACHE_DIR holds it.
"""

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.support import argument_parser, print_table
from tests.results.support import issues, real_results, shaped_text
from tooltax.cost.tokenizers import load_bpe
from tooltax.results import estimate_tokens

LIMIT = 5000
PEERS = {
    "terse-mcp": """
from terse.policy import apply, default_policy
policy = default_policy()
shape = lambda result: apply(result["text"], result["tool"], policy).text""",
    "headroom-ai": """
from headroom.compress import compress
def shape(result):
    return compress([{"role": "tool", "content": result["text"]}]).messages[0]["content"]
""",
}
PEER_LOOP = """
import json, sys, time
shaped = []
for result in json.load(sys.stdin):
    start = time.process_time()
    shaped.append((shape(result), time.process_time() - start))
json.dump(shaped, open(sys.argv[1], "w"))
"""
GROWTH = {
    "JSON rows": lambda copies: "[" + ",".join([json.dumps(issues(100))[1:-1]] * copies) + "]",
    "Python rows, cut off": lambda copies: "[" + (repr(issues(100))[1:-1] + ", ") * copies,
    "Log": lambda copies: "12:00:01 [worker 7] finished its job\n" * 350 * copies,
}
count = load_bpe("o200k")


def timed(shape, result):
    start = time.process_time()
    return shape(result), time.process_time() - start


def ours(setting):
    return lambda result: shaped_text(
        result["text"], setting, tool={"name": result["tool"]}, arguments=result["arguments"]
    )


def plain_cut(result):
    text = result["text"]
    return text[: len(text) * LIMIT // result["tokens"]]


def run_peer(python, setup, results, home):
    output = Path(home, "peer.json")
    subprocess.run(
        [python, "-c", setup + PEER_LOOP, output],
        input=json.dumps(results).encode(),
        env=os.environ | {"HOME": home, "HF_HUB_OFFLINE": "1"},
        check=True,
    )
    return json.loads(output.read_text())


def unescaped(text):
    def character(escape):
        return chr(int(escape[1], 16)) if escape[1] else escape[2] or " "

    return re.sub(r'\\+(?:u([0-9a-fA-F]{4})|(["/])|[nrt])', character, text)


def score(result, text):
    """Tokens shown, tokens of a further turn if a used value was lost, and used values."""
    tokens = result["tokens"] if text == result["text"] else count(text)
    original, shown = unescaped(result["text"]), unescaped(text)
    used = [value for value in result["used"] if value in original]
    kept = sum(value in shown for value in used)
    carried = max(result["later_requests"], 1)
    # The turn sends the conversation once more, and its reply is carried like a result.
    turn = result["context_tokens"] + tokens + min(result["tokens"], LIMIT) * carried
    return {
        "before": result["tokens"],
        "after": tokens,
        "carried before": result["tokens"] * carried,
        "carried after": tokens * carried,
        "turn": turn if kept < len(used) else 0,
        "used": len(used),
        "kept": kept,
    }


def summary(scores, shaped):
    def share(parts, whole):
        total = sum(row[whole] for row in scores)
        return sum(row[part] for row in scores for part in parts) / total

    shares = [
        1 - share(["after"], "before"),
        share(["kept"], "used"),
        1 - share(["carried after"], "carried before"),
        1 - share(["carried after", "turn"], "carried before"),
    ]
    median = statistics.median(seconds for _, seconds in shaped)
    return [*(f"{value:.1%}" for value in shares), f"{median * 1000:.2f}"]


def print_sizes(results, shaped, scores):
    sizes = sorted(count(text) / LIMIT for text, _ in shaped if text.startswith("[Clipped"))
    errors = [abs(estimate_tokens(result["text"]) / result["tokens"] - 1) for result in results]
    typical = sum(0.7 <= size <= 1.1 for size in sizes) / len(sizes)
    lost = sum(row["turn"] > 0 for row in scores)
    print(
        f"{len(sizes)} of {len(results)} results were clipped: {typical:.0%} to between 0.7 and "
        f"1.1 times the setting, and none to over {sizes[-1]:.2f}. {lost} lost a used value. "
        f"The estimate's median error is {statistics.median(errors):.1%}.\n"
    )


def print_growth(sizes):
    rows = []
    for name, make in GROWTH.items():
        texts = (make(size * 10**6 // len(make(1))) for size in sizes)
        seconds = [timed(lambda text: shaped_text(text, LIMIT), text)[1] for text in texts]
        rows.append([name, *(f"{value:.2f} s" for value in seconds)])
    print_table(["processor time at 5,000", *(f"{size} MB" for size in sizes)], rows)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--peers", type=Path, metavar="DIR", help="where the peers' python is")
    parser.add_argument("--megabytes", default="1,10,100")
    options = parser.parse_args()
    results = [result | {"tokens": count(result["text"])} for result in real_results(options.data)]
    ways = {"tooltax, compact": ours("compact"), "tooltax, 5000": ours(LIMIT)}
    ways["a plain cut at 5,000"] = plain_cut
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOOLTAX_HOME"] = home
        shaped = {name: [timed(way, result) for result in results] for name, way in ways.items()}
        for name, setup in PEERS.items() if options.peers else ():
            shaped[name] = run_peer(options.peers / "python", setup, results, home)
        scores = {
            name: [score(result, text) for result, (text, _) in zip(results, texts, strict=True)]
            for name, texts in shaped.items()
        }
        header = ["", "saved", "used values shown", "carried", "net", "ms"]
        print_table(header, [[name, *summary(scores[name], shaped[name])] for name in shaped])
        print_sizes(results, shaped["tooltax, 5000"], scores["tooltax, 5000"])
        print_growth(list(map(int, options.megabytes.split(","))))


if __name__ == "__main__":
    main()
