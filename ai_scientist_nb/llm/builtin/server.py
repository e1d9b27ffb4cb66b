"""llama.cpp in a child process, on loopback, under a random key. It ends when its parent does."""

import atexit
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.llm.builtin.header import context_length, read_header

# SmolLM3's own template has it think at length first, and holds today's date, which would change its replies.
CHAT_TEMPLATES = {
    "smollm3": "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n<|im_end|>\n"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.role == 'assistant' %}<think>\n\n</think>\n{% endif %}{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n\n</think>\n{% endif %}"
}
_running: dict[Path, "_LocalServer"] = {}
_starting = threading.Lock()


class _LocalServer:
    def __init__(self, weights: Path) -> None:
        advice = f"llama.cpp could not load {weights}; if the file is damaged, delete it."
        try:
            header = read_header(weights)
        except ValueError as error:
            raise ScientistError(f"{advice} {error}") from None
        tokens = context_length(header, weights.stat().st_size)
        template = CHAT_TEMPLATES.get(header.get("general.architecture", ""), "")
        self.key = secrets.token_urlsafe(24)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self.base_url = f"http://127.0.0.1:{port}/v1"
        with tempfile.TemporaryFile() as log:
            command = [sys.executable, "-P", "-m", __name__]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
            assert self.process.stdin and self.process.stdout
            # Through the pipe, because other users can read a command line.
            self.process.stdin.write(json.dumps([str(weights), port, self.key, tokens, template]).encode() + b"\n")
            self.process.stdin.flush()
            if not any(line.strip() == b"ready" for line in self.process.stdout):
                self.stop()
                log.seek(0)
                said = " ".join(log.read().decode(errors="replace").strip().splitlines()[-2:])
                raise ScientistError(f"{advice} {said}")

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


def serving(weights: Path) -> _LocalServer:
    """Return this process's server for these weights, starting it if it is not running."""
    with _starting:
        if weights not in _running or _running[weights].process.poll() is not None:
            _running[weights] = _LocalServer(weights)
        return _running[weights]


@atexit.register
def stop_all() -> None:
    """Stop every server that this process started."""
    while _running:
        _running.popitem()[1].stop()


def _serve() -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.port, key, params.n_ctx, params.chat_template = json.loads(sys.stdin.readline())
    params.hostnames, params.api_keys = ["127.0.0.1"], [key]
    params.ui = params.endpoint_slots = False
    params.n_parallel, params.cache_ram_mib = 1, 0
    # Mapped weights would stay in memory beside the copy that llama.cpp repacks for this processor.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = min(cores, 8)
    params.sampling.temp = 0.0
    _server = xllamacpp.Server(params)
    print("ready", flush=True)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    _serve()
