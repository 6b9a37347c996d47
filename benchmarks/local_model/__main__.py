"""Runs `compare` on SmolLM3-3B under Ollama, on a CPU, with the real filesystem server.

    pip install gguf safetensors && npm install --prefix tests
    python -m benchmarks.local_model -o DIR

What is missing is set up inside DIR: Ollama and llama.cpp's quantizer from conda-forge (with
micromamba), and the weights from Hugging Face. Run it again to resume.
"""

import argparse
import os
import signal
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.support import TOOLTAX

HERE = Path(__file__).parent
WEIGHTS = "HuggingFaceTB/SmolLM3-3B"
MODEL = "smollm3:3b"
FILE_SERVER = HERE.parents[1] / "tests" / "node_modules" / ".bin" / "mcp-server-filesystem"
FILES = {
    "notes.txt": "The meeting is on Monday.",
    "todo.txt": "Water the plants.",
    "docs/guide.md": "Press the green button.",
    "logs/app.log": "Started without errors.",
}


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--conditions", default="static,named,brief,progressive,hybrid")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if not FILE_SERVER.exists():
        parser.error("the server is missing; run `npm install --prefix tests`")
    return options


def install(package, program, folder):
    prefix = folder / package
    if not (prefix / "bin" / program).exists():
        create = ["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, f"{package}=*=cpu*"], check=True)
    return prefix / "bin" / program


@contextmanager
def serving(ollama, folder):
    """Ollama on a free port. Yields the environment that its clients need."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(folder / "models"),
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


def quantized_weights(folder):
    whole, small = folder / "bf16.gguf", folder / "smollm3-3b.gguf"
    if whole.exists() or not small.exists():
        from huggingface_hub import snapshot_download

        from benchmarks.local_model.convert import convert

        weights = folder / "weights"
        snapshot_download(WEIGHTS, local_dir=weights, allow_patterns=["*.json", "*.safetensors"])
        convert(weights, whole)
        quantize = install("llama.cpp", "llama-quantize", folder)
        subprocess.run([quantize, whole, small, "Q4_0"], check=True)
        whole.unlink()
    return small


def create_model(ollama, folder, threads, environment):
    head = f"FROM {quantized_weights(folder)}\nPARAMETER num_thread {threads}\n"
    modelfile = folder / "Modelfile"
    modelfile.write_text(head + (HERE / "Modelfile").read_text())
    subprocess.run([ollama, "create", MODEL, "-f", modelfile], env=environment, check=True)


def compare(folder, conditions, environment):
    """At temperature 0 a repeat is nearly a copy, so the time goes into more tasks."""
    for name, text in FILES.items():
        (folder / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "tree" / name).write_text(text)
    words = [
        *("compare", "-o", folder / "files"),
        *("--conditions", conditions, "--repeats", 1, "--concurrency", 1),
        *("--max-turns", 4, "--max-output-tokens", 80, "--tasks", HERE / "files.toml"),
        *("--policy", HERE / "files_policy.toml", "--", FILE_SERVER, folder / "tree"),
    ]
    return subprocess.run([*TOOLTAX, *map(str, words)], env=environment).returncode


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
    folder = options.output.resolve()
    ollama = install("ollama", "ollama", folder)
    with serving(ollama, folder) as environment:
        create_model(ollama, folder, options.threads, environment)
        raise SystemExit(compare(folder, options.conditions, environment))


if __name__ == "__main__":
    main()
