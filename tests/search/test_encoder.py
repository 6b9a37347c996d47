import json
import os
import socket
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support import catalog_of, definition, save_list
from tooltax import TooltaxError
from tooltax._util.cache import Cache
from tooltax.catalog import Catalog, Tool
from tooltax.search import Index
from tooltax.search.encoder import Encoder
from tooltax.search.encoder_files import DEFAULT_REVISION, DownloadFailed

TOOLS = [definition("forecast", "Get the weather."), definition("send_mail", "Send an email.")]
SMALL = catalog_of(daily=TOOLS)
PROBE = """
import json, sys, tooltax
from tooltax.search import Index, ToolSpace, encoder_files
catalog = tooltax.load(sys.argv[1])
found = eval(sys.argv[2])
first = found.search("weather")[0].tool.name if sys.argv[3:] else None
heavy = [name for name in ("onnxruntime", "tokenizers", "huggingface_hub") if name in sys.modules]
print(json.dumps(dict(semantic=found.semantic, notice=found.notice, heavy=heavy, first=first)))
"""


@pytest.fixture
def probe(tmp_path):
    """Builds in a new process, whose standard output must hold nothing else."""
    saved = save_list(tmp_path / "daily.json", TOOLS)

    def run(build, *search, **variables):
        command = [sys.executable, "-c", PROBE, saved, build, *search]
        clean = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"}
        return json.loads(subprocess.check_output(command, env=clean | variables, timeout=100))

    return run


@pytest.fixture
def own_hub(tmp_path):
    def variables(port):
        return {
            "HF_ENDPOINT": f"http://127.0.0.1:{port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_ETAG_TIMEOUT": "1000000",
            "NO_PROXY": "127.0.0.1",
        }

    return variables


@pytest.fixture
def folder(model, tmp_path):
    path = tmp_path / "encoder"
    path.mkdir()
    (path / "tokenizer.json").write_bytes(model.tokenizer.read_bytes())
    (path / "model.onnx").write_bytes(model.network.read_bytes())
    return path


@pytest.fixture
def hub(own_hub, folder):
    """A hub that serves the real encoder under any name. Its attributes make it misbehave."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if "/resolve/" not in self.path:
                self.send_error(404)
                return b""
            server.asked.append(self.path)
            time.sleep(server.delays.pop() if server.delays else 0)
            file = folder / self.path.split("/", 5)[-1]
            status = server.statuses.pop() if server.statuses else 200 if file.is_file() else 404
            body = file.read_bytes() if status == 200 else b""
            self.send_response(status)
            self.send_header("X-Repo-Commit", DEFAULT_REVISION)
            self.send_header("ETag", file.stem)
            self.send_header("X-Error-Code", server.missing if status == 404 else "")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.delays, server.statuses, server.missing = [], [], [], "EntryNotFound"
        server.variables = own_hub(server.server_port)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("cause", ["no connection", "did not answer within"])
def test_without_the_hub_it_ranks_by_keywords_and_says_so(probe, own_hub, cause):
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        build = "Index(catalog)"
        if cause != "no connection":
            hub.listen()
            build = f"setattr(encoder_files, '_HUB_SECONDS', 0.5) or {build}"
        result = probe(build, "search", **own_hub(hub.getsockname()[1]))
    assert (result["semantic"], result["first"]) == (False, "forecast")
    assert "keywords only" in result["notice"]
    assert cause in result["notice"]


def test_a_slow_hub_that_fails_once_serves_the_pinned_revision(probe, hub):
    hub.delays, hub.statuses = [3.5], [503]
    assert probe("Index(catalog)", **hub.variables)["semantic"]
    assert all(f"/resolve/{DEFAULT_REVISION}/" in path for path in hub.asked)


@pytest.mark.parametrize(("status", "cause"), [(503, "busy or down"), (404, "check the name")])
def test_only_a_refusal_is_blamed_on_the_name(probe, hub, status, cause):
    hub.statuses = [status] * 3
    assert cause in probe("Index(catalog, encoder='acme/encoder')", **hub.variables)["notice"]


def test_a_failed_download_is_tried_again_and_keeps_what_was_learnt(catalog, model, monkeypatch):
    answers = [model, DownloadFailed("down"), DownloadFailed("down")]

    def locate(*_, **__):
        if isinstance(answer := answers.pop(), Exception):
            raise answer
        return answer

    expected = Index(catalog)
    monkeypatch.setattr("tooltax.search.semantic.locate", locate)
    monkeypatch.setattr("tooltax.search.index._FIRST_RETRY_SECONDS", 0.01)
    index = Index(catalog)
    for learner in (expected, index):
        learner.learn([("ship it", "create_pull_request")])
    assert index.notice == "Matching by keywords only: down."
    while not index.semantic:
        assert index.search("weather")[0].tool.name == "forecast"
        time.sleep(0.01)
    assert (index.search("ship this"), index.notice) == (expected.search("ship this"), None)


def test_without_onnxruntime_nothing_is_downloaded(probe, hub):
    build = "sys.modules.update(onnxruntime=None) or Index(catalog)"
    result = probe(build, "search", **hub.variables)
    assert (result["semantic"], result["first"], hub.asked) == (False, "forecast", [])
    assert "needs onnxruntime" in result["notice"]


@pytest.mark.parametrize("missing", ["EntryNotFound", ""], ids=["hub", "mirror"])
def test_a_model_is_fetched_once_by_name(probe, hub, missing):
    hub.missing = missing
    variables = hub.variables | {"TOOLTAX_ENCODER": "acme/encoder"}
    assert "not been downloaded" in probe("Index(catalog, download=False)", **variables)["notice"]
    assert hub.asked == []
    assert probe("Index(catalog)", **variables)["semantic"]
    hub.asked.clear()
    Cache("encoders").path.unlink()
    again = probe("Index(catalog)", "search", **variables)
    assert (again["semantic"], again["first"], hub.asked) == (True, "forecast", [])


def test_what_needs_no_model_imports_none(probe, model):
    assert probe("Index(catalog, semantic=False)", "search")["heavy"] == []
    Index(SMALL)
    result = probe("Index(catalog, semantic='cached') and ToolSpace(catalog)")
    assert (result["semantic"], result["heavy"]) == (True, [])


def test_the_runtime_keeps_no_telemetry(probe, model, home, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    assert "onnxruntime" in probe("Index(catalog)", "search")["heavy"]
    assert list(home.rglob("*onnxruntime*")) == []


def test_cached_means_every_vector_is_there(model):
    assert not Index(SMALL, semantic="cached").semantic
    Index(SMALL)
    assert Index(SMALL, semantic="cached").semantic


def test_a_changed_tool_costs_only_its_own_texts(catalog, model, monkeypatch):
    Index(catalog)
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, t: encoded.append(t) or encode(self, t))
    changed = Tool("github", definition("get_issue", "Reworded.", number="integer"))
    Index(Catalog.of([changed, *catalog.tools[1:]]))
    assert len(encoded) == 3
    assert all("Reworded" in text for text in encoded)


def test_a_lazy_index_encodes_less_and_ranks_the_same(catalog, model, monkeypatch):
    monkeypatch.setattr("tooltax.search.index._READ_IN_FULL", 3)
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, t: encoded.append(t) or encode(self, t))
    lazy = Index(catalog, semantic="lazy")
    assert len(encoded) == len(catalog)
    assert lazy.search("will it rain")[0].tool.name == "forecast"
    assert "Get the weather for a city." in encoded
    assert len(encoded) <= len(catalog) + 1 + 2 * 3

    def answers(index, order):
        index.learn([("ship it", "create_pull_request")])
        queries = ["will it rain", "report a bug, then mail me", "ship this", "get_issue"][::order]
        return {query: index.search(query, 20) for query in queries}

    assert answers(lazy, 1) == answers(Index(catalog), -1)


def test_warming_a_lazy_index_encodes_the_rest(catalog, model, monkeypatch):
    monkeypatch.setattr("tooltax.search.index._READ_IN_FULL", 3)
    lazy = Index(catalog, semantic="lazy")
    assert not Index(catalog, semantic="cached").semantic
    lazy.warm()
    assert Index(catalog, semantic="cached").semantic


def test_a_model_that_breaks_before_the_details_are_read_leaves_keywords(folder):
    Index(SMALL, semantic="lazy", encoder=folder)
    index = Index(SMALL, semantic="lazy", encoder=folder)
    (folder / "model.onnx").write_bytes(b"junk")
    index.warm()
    assert index.search("weather")[0].tool.name == "forecast"
    assert "is damaged" in index.notice


@pytest.mark.parametrize("name", ["vectors", "encoders"])
def test_a_damaged_cache_is_rebuilt(model, name):
    before = Index(SMALL).search("will it rain")
    Cache(name).path.write_bytes(b"not a database" * 100)
    assert Index(SMALL).search("will it rain") == before
    assert Index(SMALL, semantic="cached").semantic


def test_a_folder_is_an_encoder(folder, monkeypatch):
    monkeypatch.setenv("TOOLTAX_ENCODER", str(folder))
    assert Index(SMALL).search("will it rain")[0].tool.name == "forecast"


def test_a_model_that_breaks_after_opening_leaves_keywords(folder):
    Index(SMALL, encoder=folder)
    index = Index(SMALL, encoder=folder)
    (folder / "model.onnx").write_bytes(b"junk")
    assert index.search("weather")[0].tool.name == "forecast"
    assert not index.semantic
    assert "is damaged" in index.notice


def test_lack_of_memory_is_not_blamed_on_the_model(folder, monkeypatch):
    def refuse(*_, **__):
        raise MemoryError

    monkeypatch.setattr("onnxruntime.InferenceSession", refuse)
    with pytest.raises(MemoryError):
        Index(SMALL, encoder=folder)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(TooltaxError, match=r"holds tokenizer\.json and model\.onnx"):
        Index(SMALL, encoder=tmp_path)
