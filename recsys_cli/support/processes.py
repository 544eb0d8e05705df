"""Starting helper processes."""

import os
import subprocess
import sys


def start_module(module: str, *arguments: str) -> subprocess.Popen[bytes]:
    """Run a module of this very package, with piped input and output and without messages."""
    own = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | own,
    )
