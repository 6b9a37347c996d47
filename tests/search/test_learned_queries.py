from tooltax.search import LearnedQueries, learned_queries as lessons


def test_lessons_are_the_latest_for_that_set_of_servers(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_QUERIES", 2)
    for query in ("one", "two", "three", "one"):
        LearnedQueries(["a", "b"]).add(query, "a__x")
    assert LearnedQueries(["b", "a"]).load() == [("three", "a__x"), ("one", "a__x")]
    assert LearnedQueries(["a"]).load() == []


def test_lessons_that_teach_no_more_are_dropped(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_QUERIES", 2)
    own = LearnedQueries(["a"])
    for number in range(5):
        own.add(f"task {number}", "a__x")
    assert own.load() == own.load() == [("task 3", "a__x"), ("task 4", "a__x")]
    assert "task 2" not in own.path.read_text()
