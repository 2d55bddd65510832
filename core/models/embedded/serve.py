"""The embedded model's process. It reads its orders on standard input, prints its address, and ends with the core."""

import importlib
import json
import os
import sys
import threading

# llama.cpp would keep up to 8 GB of old prompts, which a laptop cannot spare.
PROMPT_CACHE_MB = 1024


def end_with_core() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    orders = json.loads(sys.stdin.buffer.readline())
    watcher = threading.Thread(target=end_with_core, daemon=True)
    watcher.start()
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.path.append(orders["runtime"])
    llama = importlib.import_module("xllamacpp")
    options = llama.CommonParams()
    options.model.path = orders["model"]
    options.hostnames, options.port, options.api_keys = ["127.0.0.1"], 0, [orders["key"]]
    options.ui = options.endpoint_slots = False
    options.cors_origins = "http://127.0.0.1"
    options.n_ctx, options.n_parallel, options.ctx_shift = orders["context"], 1, False
    options.cache_ram_mib = PROMPT_CACHE_MB
    options.verbosity = 2  # Warnings and errors. More would put prompts in the log.
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = orders["threads"]
    server = llama.Server(options)
    print(server.listening_address, file=answer, flush=True)
    watcher.join()


if __name__ == "__main__":
    main()
