from tooltax import load
from tooltax.scoring import RankedQuery, read_queries, score_recall
from tooltax.search import Index


def test_every_real_tool_is_first_by_its_key(data):
    catalog = load(data / "catalogs")
    index = Index(catalog, semantic=False)
    assert [index.search(tool.key, 1)[0].tool for tool in catalog] == list(catalog)


def test_a_sample_of_toole_is_found(data, model):
    """The floors are the whole set's figures, less two standard errors of a sample of 200."""
    folder = data / "retrieval" / "toole"
    catalog = load(folder / "tools.json")
    queries = read_queries(folder / "queries.jsonl", catalog)[::5]
    index = Index(catalog)
    hits = ([hit.tool.key for hit in index.search(asked.query)] for asked in queries)
    recall = score_recall(map(RankedQuery, queries, hits), catalog)
    assert recall.hit_at_1.value >= 0.5
    assert recall.hit_at_5.value >= 0.71
