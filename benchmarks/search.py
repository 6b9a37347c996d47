"""Tool search beside FastMCP's and LangChain's: accuracy, confidence, speed and memory."""

import asyncio
import logging
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.support import argument_parser, first_and_repeat, print_table
from tooltax import load
from tooltax.catalog import Catalog
from tooltax.cost import TokenCounter
from tooltax.policy import Policy
from tooltax.runtime import Backend, Toolbox
from tooltax.scoring import RankedQuery, read_queries, score_recall
from tooltax.search import CONFIDENT, Index, PlainBm25, locate
from tooltax.search.encoder import Encoder

SETS = ("toole", "bfcl-live", "livemcpbench")
LIMIT = 5
TIMED_QUERIES = 50
THRESHOLDS = (0.3, 0.4, 0.45, CONFIDENT, 0.55, 0.6, 0.7)
OPEN = "import sys, tooltax; tooltax.Index(tooltax.load(sys.argv[1]), semantic={semantic!r})"
FIRST_QUERY = "open a pull request"


def ours(catalog, **options):
    return ranking_of(Index(catalog, **options))


def ranking_of(index):
    return lambda query: [hit.tool.key for hit in index.search(query, LIMIT)]


def plain_bm25(catalog):
    plain = PlainBm25(catalog)
    return lambda query: plain.rank(query, LIMIT)


def peer_names(catalog):
    """A tool has its bare name wherever that is unique."""
    return {t.name if len(catalog.matching(t.name)) == 1 else t.key: t for t in catalog}


def fastmcp_bm25(catalog):
    from fastmcp.server.transforms.search import BM25SearchTransform
    from fastmcp.tools import Tool

    named = peer_names(catalog)
    tools = [
        Tool(name=name, description=tool.description, parameters=tool.input_schema)
        for name, tool in named.items()
    ]
    transform, runner = BM25SearchTransform(max_results=LIMIT), asyncio.Runner()
    return lambda query: [named[t.name].key for t in runner.run(transform._search(tools, query))]


def langchain_ranking(catalog, retriever):
    from langchain_core.tools import StructuredTool

    named = peer_names(catalog)
    several = len(catalog.servers) > 1
    tools = [
        StructuredTool(
            name=name,
            description=tool.description,
            args_schema=tool.input_schema,
            # Its retrievers index the server's name from here. Ours too reads it only of several.
            metadata={"mcp": {"server": tool.server}} if several else None,
        )
        for name, tool in named.items()
    ]
    return lambda query: [
        named[hit.tool.name].key for hit in retriever.retrieve(query, tools, None)
    ]


def langchain_bm25(catalog):
    from langchain.agents.middleware.tool_search import BM25ToolRetriever

    return langchain_ranking(catalog, BM25ToolRetriever(k=LIMIT))


def langchain_embeddings(catalog):
    from langchain.agents.middleware.tool_search import EmbeddingToolRetriever
    from langchain_core.embeddings import Embeddings

    encoder = Encoder(locate(None, download=True))

    class SameEncoder(Embeddings):
        def embed_documents(self, texts):
            return encoder.encode_cached(texts).tolist()

        def embed_query(self, text):
            return encoder.encode(text).tolist()

    return langchain_ranking(catalog, EmbeddingToolRetriever(SameEncoder(), k=LIMIT))


RANKERS = {
    "FastMCP BM25": fastmcp_bm25,
    "LangChain BM25": langchain_bm25,
    "LangChain embeddings, same encoder": langchain_embeddings,
    "tooltax, plain BM25": plain_bm25,
    "tooltax, no encoder": lambda catalog: ours(catalog, semantic=False),
    "tooltax": ours,
}
TIMED = RANKERS | {"tooltax, lazy": partial(ours, semantic="lazy")}


def recall_of(rank, catalog, queries):
    return score_recall((RankedQuery(each, rank(each.query)) for each in queries), catalog)


def hit_rates(recalls):
    first = statistics.mean(recall.hit_at_1.value for recall in recalls)
    fifth = statistics.mean(recall.hit_at_5.value for recall in recalls)
    return f"{100 * first:.1f} / {100 * fifth:.1f}"


def two_step_requests(queries):
    """Pairs of single requests joined into one, from opposite halves of the file."""
    half = len(queries) // 2
    return [
        replace(
            first,
            query=f"{first.query.rstrip('.?!')}, then {second.query}",
            expected=first.expected + second.expected,
            groups=(first.expected, second.expected),
        )
        for first, second in zip(queries[:half], queries[half:], strict=False)
    ]


def accuracy(sets):
    print("hit@1 / hit@5 in %, and the share of steps with a tool in the top five\n")
    joined = two_step_requests(sets["bfcl-live"][1])
    rows = []
    for label, build in RANKERS.items():
        ranks = {name: build(catalog) for name, (catalog, _) in sets.items()}
        recalls = [recall_of(ranks[name], *sets[name]) for name in SETS]
        stepped = recalls[-1], recall_of(ranks["bfcl-live"], sets["bfcl-live"][0], joined)
        steps = [f"{100 * recall.steps_at_5.value:.1f}" for recall in stepped]
        rows.append([label, *(hit_rates([r]) for r in recalls), hit_rates(recalls), *steps])
    print_table(["", *SETS, "mean", "steps, livemcpbench", "steps, joined bfcl-live"], rows)


def replies(sets):
    print("A reply of find_tools: the % that name a right tool, and its mean size\n")
    rows, counter = [], TokenCounter()
    for name, (catalog, queries) in sets.items():
        texts, named = asyncio.run(reply_to_each(catalog, queries))
        size = statistics.mean(len(text.encode()) for text in texts)
        tokens = statistics.mean(map(counter.text, texts))
        rows.append([name, 100 * statistics.mean(named), size, tokens])
    rows.append(["mean", *map(statistics.mean, list(zip(*rows, strict=True))[1:])])
    cells = [[name, f"{named:.1f}", f"{size:,.0f}", f"{n:,.0f}"] for name, named, size, n in rows]
    print_table(["", "names a right tool", "bytes", "tokens"], cells)


async def reply_to_each(catalog, queries):
    texts, named = [], []
    async with Toolbox(Backend(catalog), Policy(access="read-write")) as toolbox:
        await toolbox.warm(wait=True)
        for labelled in queries:
            result = await toolbox.call("find_tools", {"query": labelled.query})
            texts.append(result["content"][0]["text"])
            shown = {tool.tool.key for tool, _ in toolbox.surface.replies.shown_in(texts[-1])}
            named.append(not shown.isdisjoint(labelled.expected))
    return texts, named


def learning(catalog, queries, past):
    index, rows, start = Index(catalog), [], 0
    for count in (0, 100, 300, len(past)):
        index.learn((each.query, key) for each in past[start:count] for key in each.expected)
        rows.append([count, hit_rates([recall_of(ranking_of(index), catalog, queries)])])
        start = count
    print_table(["past queries learnt", "toole"], rows)


def confidence(sets, no_tool, shared):
    print(f"Prefetching the hits from a confidence up, of the top {LIMIT}, in %\n")
    catalogs = {name: sets[name][0] for name in SETS} | {"catalogs": shared}
    indexes = {name: Index(catalog) for name, catalog in catalogs.items()}

    def surest(index, each):
        hits = index.search(each.query, LIMIT)
        wanted = [hit for hit in hits if not each.expected or hit.tool.key in each.expected]
        return max((hit.confidence for hit in wanted), default=0)

    right = [surest(indexes["bfcl-live"], each) for each in sets["bfcl-live"][1]]
    needless = [[surest(index, each) for each in no_tool] for index in indexes.values()]
    rows = [
        [
            threshold,
            f"{100 * statistics.mean(value >= threshold for value in right):.1f}",
            *(f"{100 * statistics.mean(v < threshold for v in own):.1f}" for own in needless),
        ]
        for threshold in THRESHOLDS
    ]
    print_table(["threshold", "right tool, bfcl-live", *(f"none, {n}" for n in indexes)], rows)


def median_ms(rank, queries):
    times = []
    for each in queries:
        start = time.perf_counter()
        rank(each.query)
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):.2f}"


def time_ranker(label, queries, source, home):
    """In a process of its own, where a build on one tool pays for the imports first."""
    logging.disable(logging.WARNING)
    os.environ["TOOLTAX_HOME"] = home
    catalog, build = load(source), TIMED[label]
    build(Catalog.of(catalog.tools[:1]))(FIRST_QUERY)
    start = time.perf_counter()
    rank = build(catalog)
    rank(FIRST_QUERY)
    return f"{time.perf_counter() - start:.2f}", median_ms(rank, queries)


def speed(sources, queries, folder):
    """Each run has an empty home in `folder`."""
    print("Seconds to build with empty caches and answer a first query, without imports;")
    print("then the median ms for a request of bfcl-live\n")
    sample, rows = queries[:: len(queries) // TIMED_QUERIES], []
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for label in TIMED:
            homes = [str(folder / label / name) for name in sources]
            runs = fresh.map(partial(time_ranker, label, sample), sources.values(), homes)
            firsts, later = zip(*runs, strict=True)
            rows.append([label, *firsts, *later])
    sizes = [f"{len(load(source)):,} tools" for source in sources.values()]
    print_table(["", *(f"{what}, {n}" for what in ("first", "later") for n in sizes)], rows)


def opening(folder):
    scripts = {
        "open": OPEN.format(semantic=True),
        "open and search": f"{OPEN.format(semantic=True)}.search({FIRST_QUERY!r})",
        "open lazily and search": f"{OPEN.format(semantic='lazy')}.search({FIRST_QUERY!r})",
    }
    rows = [
        [label, *first_and_repeat([sys.executable, "-c", code, folder])]
        for label, code in scripts.items()
    ]
    print_table(["a whole process, on catalogs", "new", "cached"], rows)


def own_keys(catalogs):
    rows = []
    for name, catalog in catalogs.items():
        index = Index(catalog)
        found = sum(index.search(tool.key, 1)[0].tool.key == tool.key for tool in catalog)
        rows.append([name, len(catalog), found])
    print_table(["", "tools", "first by their own key"], rows)


def main(home):
    logging.disable(logging.WARNING)  # FastMCP warns about each unusual name.
    data = argument_parser(__doc__).parse_args().data
    locate(None, download=True)
    # First: on Linux a child's peak memory starts from its parent's.
    opening(data / "catalogs")
    retrieval, sets = data / "retrieval", {}
    for name in SETS:
        catalog = load(retrieval / name / "tools.json")
        sets[name] = catalog, read_queries(retrieval / name / "queries.jsonl", catalog)
    toole = sets["toole"][0]
    sources = {"catalogs": data / "catalogs", "toucan": retrieval / "toucan" / "tools.json"}
    shared, toucan = map(load, sources.values())
    accuracy(sets)
    replies(sets)
    learning(*sets["toole"], read_queries(retrieval / "toole" / "past_usage.jsonl", toole))
    confidence(sets, read_queries(retrieval / "toole" / "no_tool.jsonl", toole), shared)
    speed(sources, sets["bfcl-live"][1], home)
    os.environ["TOOLTAX_HOME"] = str(home / "tooltax" / "toucan")  # Its vectors are slow to make.
    own_keys({"catalogs": shared, "toucan": toucan} | {name: sets[name][0] for name in SETS})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOOLTAX_HOME"] = home
        main(Path(home))
