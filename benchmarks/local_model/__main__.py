"""Runs `sweep` and `compare` on SmolLM2-1.7B-Instruct under Ollama, on a CPU.

    python -m benchmarks.local_model -o DIR [files] [sweep] [orders] [memory] [home]

What is missing is set up inside DIR: Ollama from conda-forge (with micromamba), and the weights
from Hugging Face. `files` and `memory` need `npm install --prefix tests`. Run it again to resume.
"""

import argparse
import os
import shlex
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.support import TOOLTAX

HERE = Path(__file__).parent
WEIGHTS = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL = "smollm2-tools:1.7b"
SERVERS = HERE.parents[1] / "tests" / "node_modules" / ".bin"
MEMORY_SERVER, FILE_SERVER = SERVERS / "mcp-server-memory", SERVERS / "mcp-server-filesystem"
FILES = {
    "notes.txt": "The meeting is on Monday.",
    "todo.txt": "Water the plants.",
    "docs/guide.md": "Press the green button.",
    "logs/app.log": "Started without errors.",
}


def experiments(options):
    """At temperature 0 a repeat is nearly a copy, so the time goes into tasks and questions."""
    compare = ["compare", "--repeats", options.repeats, "--max-turns", 4, "--max-output-tokens", 80]
    three_ways = [*compare, "--conditions", "static,progressive,hybrid"]
    writes = ["--allow", "delete_entities", "--allow", "add_observations"]
    return {
        "files": [
            *compare,
            *("--conditions", options.conditions, "--tasks", HERE / "files.toml"),
            *("--policy", HERE / "files_policy.toml", "--", FILE_SERVER, options.output / "tree"),
        ],
        "sweep": [
            "sweep",
            "--per-count",
            options.questions,
            "--target",
            "80%",
            "--max-output-tokens",
            64,
        ],
        "orders": [*three_ways, "example:orders"],
        "memory": [*three_ways, "--tasks", HERE / "memory.toml", *writes, "--", MEMORY_SERVER],
        "home": [*compare, "--conditions", "primitive,4,2,1", "example:home"],
    }


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="EXPERIMENT", help="by default, all five")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--ollama", type=Path, metavar="PROGRAM", help="an existing Ollama")
    parser.add_argument("--models", type=Path, metavar="DIR", help="an existing model store")
    parser.add_argument("--base", metavar="MODEL", help="a model of that store with these weights")
    parser.add_argument("--questions", type=int, default=16, help="at each count of the sweep")
    parser.add_argument("--repeats", type=int, default=1, help="of each task")
    parser.add_argument("--conditions", default="static,brief,named,progressive", help="of `files`")
    parser.add_argument("--threads", type=int, help="fewer than the cores, if they are shared")
    options = parser.parse_args()
    options.output = options.output.resolve()
    known = experiments(options)
    options.names = options.names or list(known)
    if unknown := set(options.names) - set(known):
        parser.error(f"unknown experiment {min(unknown)}; there are {', '.join(known)}")
    if {"files", "memory"} & set(options.names) and not SERVERS.exists():
        parser.error("the servers are missing; run `npm install --prefix tests`")
    return options


def install_ollama(folder):
    program = folder / "bin" / "ollama"
    if not program.exists():
        create = ["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", "ollama=*=cpu*"]
        subprocess.run(create, check=True)
    return program


@contextmanager
def serving(ollama, models, folder):
    """Ollama on a free port. Yields the environment that its clients need."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(models),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_NOPRUNE": "1",
        "OLLAMA_FLASH_ATTENTION": "0",  # It is slower on a CPU.
        "OLLAMA_KEEP_ALIVE": "2h",
        "LLM_BASE_URL": f"http://{host}/v1",
        "LLM_API_KEY": "none",
        "LLM_MODEL": MODEL,
    }
    with (folder / "ollama.log").open("ab") as log:
        own = environment | {"HOME": str(folder)}  # It keeps a key pair in the home folder.
        server = subprocess.Popen([ollama, "serve"], env=own, stdout=log, stderr=log)
    try:
        wait_for(host, server)
        yield environment
    finally:
        server.terminate()
        server.wait()


def wait_for(host, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"http://{host}/api/version", timeout=5):
            return
        time.sleep(0.2)
    raise SystemExit("Ollama did not start. See ollama.log in the output folder.")


def create_model(ollama, options, environment):
    """The weights are converted once. The template is applied each time, in case it changed."""
    modelfile = options.output / "Modelfile"

    def create(name, text, *more):
        modelfile.write_text(text)
        subprocess.run(
            [ollama, "create", name, "-f", modelfile, *more], env=environment, check=True
        )

    base = options.base or "smollm2-q8"
    stored = subprocess.run([ollama, "show", base], env=environment, capture_output=True)
    if stored.returncode:
        from huggingface_hub import snapshot_download

        weights = options.output / "weights"
        wanted = ["*.json", "model.safetensors", "merges.txt"]
        snapshot_download(WEIGHTS, local_dir=weights, allow_patterns=wanted, ignore_patterns="*/*")
        create(base, f"FROM {weights}\n", "--quantize", "q8_0")
    threads = f"PARAMETER num_thread {options.threads}\n" if options.threads else ""
    create(MODEL, f"FROM {base}\n{threads}{(HERE / 'Modelfile').read_text()}")


def run(name, arguments, folder, environment):
    """One request at a time, in blocks with one list of tools: Ollama caches the last prompt."""
    command, *rest = map(str, arguments)
    words = [command, "-o", str(folder / name), "--concurrency", "1", *rest]
    print(f"\n$ tooltax {shlex.join(words)}", flush=True)
    graph = folder / "memory.jsonl"
    graph.unlink(missing_ok=True)
    started = time.monotonic()
    own = environment | {"MEMORY_FILE_PATH": str(graph)}
    status = subprocess.run([*TOOLTAX, *words], env=own).returncode
    print(f"{name} took {(time.monotonic() - started) / 60:.1f} minutes.", flush=True)
    return status


def write_files(folder):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that Ollama is stopped too.
    folder = options.output
    write_files(folder / "tree")
    ollama = options.ollama or install_ollama(folder / "ollama")
    with serving(ollama, options.models or folder / "models", folder) as environment:
        create_model(ollama, options, environment)
        known = experiments(options)
        statuses = [run(name, known[name], folder, environment) for name in options.names]
    raise SystemExit(max(statuses))


if __name__ == "__main__":
    main()
