"""Starts real cores in milliseconds: it imports everything once, then forks one for each line that it reads."""

import gc
import os
import sys

import git  # noqa: F401

from laintas.core.server import __main__ as core
from laintas.core.server import features

features.load_features()
features.load_tools()
gc.freeze()
for _ in sys.stdin:
    if child := os.fork():
        print(child, flush=True)
        os.waitpid(child, 0)
        print("ended", flush=True)
    else:
        core.main()
        os._exit(0)
