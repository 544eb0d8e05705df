"""A real scheduler and workers, each a process on 127.0.0.1."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from helpers import MODELS, ROOT, cli, ratings_frame, run, search, write_config

from recsys_cli import InputError

distributed = pytest.importorskip("distributed")
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
FATAL = """
import os, pathlib, signal
import numpy as np
from recsys_cli import Model

class Fatal(Model):
    name = "fatal"
    marker: str

    def fit(self, train):
        return train.weights.toarray(), os.getpid()

    def score(self, fitted, users):
        weights, driver = fitted
        if os.getpid() != driver and users[0] > 100 and not os.path.exists(self.marker):
            pathlib.Path(self.marker).touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return weights[users] @ weights.T @ weights
"""
DOUBLED = """
from beside import double
from recsys_cli import Model

class Doubled(Model):
    name = "doubled"

    def fit(self, train):
        return train.weights.toarray()

    def score(self, weights, users):
        return double(weights[users] @ weights.T @ weights)
"""


@contextmanager
def cluster(folder, workers=2):
    """Its processes share no folder with the run."""
    file, processes = folder / "scheduler.json", []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file, *LOCAL]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(workers):
            start("worker", "--nthreads", "1", "--no-nanny")
        for _ in range(600):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=60)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as address:
        yield address


@pytest.fixture(autouse=True)
def many_blocks(sandbox, monkeypatch):
    monkeypatch.setattr("recsys_cli.models.work.SMALLEST_BLOCK", 400_000)
    monkeypatch.setattr("recsys_cli.engine.shipping.SHARED_FROM_BYTES", 2000)
    ratings_frame(0, 300, 100).to_csv("ratings.csv", index=False)


def test_workers_give_the_same_lists_as_threads(address):
    models = MODELS | {
        "grid": {"model": "item-knn", "grid": {"k": [3, "all"], "normalized": [True, False]}},
        "MF": {"model": "ials", "factors": 3, "iterations": 2},
        "RM": {"model": "rm2", "clusters": 3, "iterations": 2},
        "EASE": {"model": "ease"},
        "SLIM": {"model": "slim", "grid": {"k": [3, 20]}},
        "SVD": {"model": "pure-svd", "factors": 4},
        "GF": {"model": "gf-cf", "factors": 4, "grid": {"alpha": [0, 1]}},
        "own": {"model": "cooccurrence"},
    }
    config = write_config(models=models, split={"method": "kfold", "folds": 2})
    options = {"cache": False, "plugins": [ROOT / "examples/cooccurrence.py"]}
    local, remote = search(config, out="a", **options), search(config, scheduler=address, **options)
    assert remote.recommendations.equals(local.recommendations) and remote.grid.equals(local.grid)


def test_each_array_travels_once_to_each_worker(address, monkeypatch):
    sent, scatter = [], distributed.Client.scatter

    def recording(client, values, **options):
        if any(hasattr(value, "array") for value in values):
            if client.amm.running():
                client.amm.run_once()  # Dask does this every two seconds.
            sent.extend(value.array for value in values if hasattr(value, "array"))
        return scatter(client, values, **options)

    def fetched(dask_worker):
        return [key for entry in dask_worker.transfer_incoming_log for key in entry["keys"]]

    monkeypatch.setattr(distributed.Client, "scatter", recording)
    models = MODELS | {"MF": {"model": "ials", "factors": 3, "iterations": 3}}
    with distributed.Client(address, set_as_default=False) as client:
        run(write_config(models=models), scheduler=client)
        assert set(Counter(map(id, sent)).values()) == {1}
        assert all(len(keys) == len(set(keys)) for keys in client.run(fetched).values())
        assert client.status == "running" and client.amm.running()
    with pytest.raises(InputError, match="closed"):
        run(write_config(), scheduler=client)


def test_a_plugins_helper_module_reaches_the_workers(address):
    Path("beside.py").write_text("def double(scores):\n    return 2 * scores\n")
    Path("doubled.py").write_text(DOUBLED)
    config, options = write_config(models={"D": {"model": "doubled"}}), {"plugins": ["doubled.py"]}
    remote = run(config, scheduler=address, **options)
    assert remote.recommendations.equals(run(config, out="local", **options).recommendations)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_secured_adaptive_cluster_starts_a_worker(monkeypatch):
    monkeypatch.setattr("recsys_cli.engine.cluster.FIRST_WORKER_SECONDS", 0.5)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    subprocess.run(request.split(), check=True, capture_output=True)
    files = {
        f"tls_{role}_{kind}": str(Path(kind).resolve())
        for role in ("scheduler", "worker", "client")
        for kind in ("key", "cert")
    }
    security = distributed.Security(True, tls_ca_file=files["tls_client_cert"], **files)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=0, security=security, **local) as secured:
        secured.adapt(minimum=0, maximum=1, interval="50ms", wait_count=2)
        remote = run(write_config(), scheduler=secured, cache=False)
        assert secured.scheduler_address.startswith("tls://") and secured.status.name == "running"
    assert remote.recommendations.equals(run(write_config(), out="local").recommendations)


def test_a_worker_may_die_midway(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("recsys_cli.models.work.SMALLEST_BLOCK", 2000)
    Path("fatal.py").write_text(FATAL)
    config = write_config(
        models={"F": {"model": "fatal", "marker": str(Path("died").resolve())}, "UB": MODELS["UB"]}
    )
    options = {"cache": False, "plugins": ["fatal.py"]}
    with cluster(tmp_path_factory.mktemp("doomed")) as address:
        remote = run(config, scheduler=address, **options)
    assert Path("died").exists()
    assert remote.recommendations.equals(run(config, out="local", **options).recommendations)


def test_another_version_is_refused(address, monkeypatch):
    monkeypatch.setattr("recsys_cli.engine.shipping.code_version", lambda: "different")
    assert "another version" in cli("run", write_config(), "--scheduler", address, status=2).stderr


def test_no_scheduler_and_no_workers(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("recsys_cli.engine.cluster.CONNECT_SECONDS", 1)
    monkeypatch.setattr("recsys_cli.engine.cluster.FIRST_WORKER_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nobody = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "Cannot reach" in cli("run", write_config(), "--scheduler", nobody, status=2).stderr
    with cluster(tmp_path_factory.mktemp("empty"), workers=0) as address:
        assert "no workers" in cli("run", write_config(), "--scheduler", address, status=1).stderr


def test_without_a_scheduler_nothing_listens(monkeypatch):
    before = psutil.Process().net_connections()
    monkeypatch.setattr(socket.socket, "listen", lambda *args: pytest.fail("a port was opened"))
    run(write_config())
    assert set(psutil.Process().net_connections()) <= set(before)
