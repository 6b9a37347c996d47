import json
import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tests.support import catalog_of, definition, save_list
from tooltax import TooltaxError
from tooltax._util.cache import Cache
from tooltax.catalog import Catalog, Tool
from tooltax.search import Index
from tooltax.search.encoder import Encoder

TOOLS = [definition("forecast", "Get the weather."), definition("send_mail", "Send an email.")]
SMALL = catalog_of(daily=TOOLS)
PROBE = """
import json, sys, tooltax
from tooltax.search import Index, ToolSpace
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


@pytest.mark.parametrize("silent", [False, True], ids=["refusing", "silent"])
def test_without_the_hub_it_ranks_by_keywords_and_says_so(probe, own_hub, silent):
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if silent:
            hub.listen()
        result = probe("Index(catalog)", "search", **own_hub(hub.getsockname()[1]))
    assert (result["semantic"], result["first"]) == (False, "forecast")
    assert "keywords only" in result["notice"]
    assert "no connection" in result["notice"]


@pytest.mark.parametrize("missing", ["EntryNotFound", ""], ids=["hub", "mirror"])
def test_a_model_is_fetched_once_by_name(probe, own_hub, folder, missing):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            file = folder / self.path.removeprefix("/acme/encoder/resolve/main/").lstrip("/")
            body = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header(*(("ETag", file.stem) if body else ("X-Error-Code", missing)))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        variables = own_hub(hub.server_port) | {"TOOLTAX_ENCODER": "acme/encoder"}
        assert (
            "not been downloaded" in probe("Index(catalog, download=False)", **variables)["notice"]
        )
        assert asked == []
        assert probe("Index(catalog)", **variables)["semantic"]
        asked.clear()
        Cache("encoders").path.unlink()
        again = probe("Index(catalog)", "search", **variables)
        hub.shutdown()
    assert (again["semantic"], again["first"], asked) == (True, "forecast", [])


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
        raise RuntimeError("Exception during initialization: std::bad_alloc")

    monkeypatch.setattr("onnxruntime.InferenceSession", refuse)
    with pytest.raises(RuntimeError, match="bad_alloc"):
        Index(SMALL, encoder=folder)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(TooltaxError, match=r"holds tokenizer\.json and model\.onnx"):
        Index(SMALL, encoder=tmp_path)
