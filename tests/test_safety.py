"""The cache, resuming, and the result folder under failure."""

import errno
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from helpers import MODELS, RECSYS, cli, ratings_frame, run, search, snapshot, write_config

import recsys_cli
from recsys_cli import InputError, compare, load_results
from recsys_cli.results import draft, folder
from recsys_cli.support.cache import Cache

OUT = Path("results/study/run")


def work(config, **options):
    return tuple(run(config, **options).manifest["work"].values())


def test_only_new_work_is_computed():
    assert work(write_config()) == (3, 0)
    assert work(write_config()) == (0, 3)
    assert work(write_config(models=MODELS | {"new": {"model": "user-knn", "k": 3}})) == (1, 3)
    assert work(write_config(evaluation={"metrics": ["MAP@10"]})) == (0, 3)
    assert work(write_config(), cache=False) == (3, 0)
    for change in ("seed=1", "dataset.threshold=1", "evaluation.candidates=test-items"):
        assert work(write_config(), overrides=[change]) == (3, 0)
    ratings_frame(1).to_csv("ratings.csv", index=False)
    assert work(write_config()) == (3, 0)


def test_new_code_retires_entries(monkeypatch):
    work(write_config())
    monkeypatch.setattr("recsys_cli.support.cache.code_version", lambda: "other")
    assert work(write_config()) == (3, 0)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-9], lambda b: b[:-1] + bytes([b[-1] ^ 1]), lambda b: b"", bytes.swapcase],
)
def test_damaged_entries_are_recomputed(damage):
    expected = run(write_config()).recommendations
    for path in Cache().entries():
        path.write_bytes(damage(path.read_bytes()))
    results = run(write_config())
    assert results.manifest["work"]["computed"] == 3 and results.recommendations.equals(expected)


def test_the_cache_keeps_to_its_cap_and_clears_only_its_own(monkeypatch):
    monkeypatch.setenv("RECSYS_CACHE_GB", "0.0001")
    cache = Cache()
    for n in range(20):
        cache.put(str(n), [np.zeros(2000)])
    assert sum(status.st_size for status in cache.entries().values()) <= 100_000
    assert cache.get("19") is not None and f"Entries: {len(cache.entries())}" in cli("cache").stdout
    (cache.folder / "mine.txt").touch()
    cli("cache", "clear")
    assert [path.name for path in cache.folder.iterdir()] == ["mine.txt"]


def full(*args, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_leaves_earlier_results_whole(monkeypatch):
    run(write_config())
    before = snapshot(OUT)
    with monkeypatch.context() as patch:
        patch.setattr("recsys_cli.results.summary.write_rows", full)
        assert "No space left" in cli("run", write_config(seed=1), status=1).stderr
        cli("run", write_config(seed=1), "--out", "new/folder", status=1)
    assert snapshot(OUT) == before and not Path("new").exists()
    assert work(write_config(seed=1)) == (0, 3)


def test_a_full_cache_does_not_stop_a_run(monkeypatch):
    monkeypatch.setattr("numpy.lib.format.write_array", full)
    assert "Cannot write to the cache" in cli("run", write_config(), "--no-report").stderr
    assert not Cache().entries()


def test_other_peoples_files_are_never_lost():
    run(config := write_config())
    (OUT / "figures").mkdir()
    mine = [OUT / "notes.txt", OUT / "figures/mine.png", OUT / "metrics.tex"]
    for path in mine:
        path.write_text("mine")
    run(config)
    assert [path.read_text() for path in (*mine[:2], *OUT.glob("metrics.edited-*.tex"))] == [
        "mine"
    ] * 3
    Path("metrics.csv").write_text("mine")
    assert "not written by recsys" in cli("run", config, "--out", ".", status=2).stderr
    assert Path("metrics.csv").read_text() == "mine"


def test_a_manifest_cannot_reach_outside_its_folder():
    manifest = run(config := write_config()).manifest
    manifest["files"]["../../../study.yaml"] = "0"
    (OUT / "manifest.json").write_text(json.dumps(manifest))
    run(config)
    assert Path(config).exists()


def test_only_keeps_the_other_models():
    run(write_config())
    changed = write_config(models=MODELS | {"UB": {"model": "user-knn", "k": 2}})
    part, whole = run(changed, only="UB"), run(changed, out="whole")
    assert part.metrics.equals(whole.metrics) and part.significance.equals(whole.significance)
    assert sorted(part.recommendations.values.tolist()) == sorted(
        whole.recommendations.values.tolist()
    )
    with pytest.raises(InputError, match="would discard the results of POP, IB"):
        run(changed, only="UB", overrides=["seed=1"])


def test_runs_at_once_share_a_folder_and_a_cache():
    command = [*RECSYS, "run", write_config(), "--no-report", "--quiet", "--only"]
    processes = [subprocess.Popen([*command, label], stdout=subprocess.DEVNULL) for label in MODELS]
    assert [process.wait() for process in processes] == [0] * 3
    assert load_results(OUT).metrics.equals(run(write_config(), out="alone", cache=False).metrics)


def test_only_refuses_to_keep_rows_whose_settings_have_changed():
    run(write_config())
    before, changed = snapshot(OUT), write_config(models=MODELS | {"IB": MODELS["IB"] | {"k": 2}})
    assert "settings of IB have changed" in cli("run", changed, "--only", "UB", status=2).stderr
    assert snapshot(OUT) == before
    assert run(changed, only="UB,IB").metrics.equals(run(changed, out="whole").metrics)


def test_only_keeps_grids_and_groups():
    models = {label: MODELS[label] | {"grid": {"k": [2, "all"]}} for label in ("UB", "IB")}
    groups = {"users": {"quantiles": 2}, "items": {"head": 0.2}}
    config = write_config(models=models, evaluation={"groups": groups}, split={"repeats": 2})
    shown = ["reference={Quoted: {P@10: 0.5}, UB: {P@10: 0.1}}", "display={UB: User kNN}"]
    whole = search(config, out="part", overrides=shown)
    part = search(config, out="part", overrides=shown, only="IB")
    assert part.config == whole.config and part.record.grids.keys() == models.keys()
    for name in ("grid", "groups", "group_significance", "audit", "per_split"):
        assert getattr(part, name).equals(getattr(whole, name)), name
    assert compare(part, within="UB").equals(compare(whole, within="UB"))


def test_only_notices_a_changed_file_of_groups():
    Path("groups.csv").write_text("2,a\n3,b\n")
    run(config := write_config(evaluation={"groups": {"users": {"file": "groups.csv"}}}))
    Path("groups.csv").write_text("2,b\n3,a\n")
    with pytest.raises(InputError, match="evaluation files differs"):
        run(config, only="UB")


@pytest.mark.parametrize("largest", [0, 10**9], ids=["held open", "in memory"])
def test_a_table_and_opened_results_keep_meaning_their_own_run(monkeypatch, largest):
    monkeypatch.setattr(folder, "LARGEST_IN_MEMORY", largest)
    a = recsys_cli.run(write_config(models={"UB": MODELS["UB"]}), report=False)
    opened, lists = load_results(OUT), pd.read_parquet(OUT / "recommendations.parquet")
    a.to_parquet("a.parquet")
    assert load_results(pd.read_parquet("a.parquet")).run_id == opened.run_id
    b = recsys_cli.run(write_config(models={"UB": MODELS["UB"] | {"k": 1}}), report=False)
    a = a.query("metric == 'P@10'")
    assert compare(a, b).difference[0] == pytest.approx(a.value[0] - b.value[0])
    assert a.value[0] != b.value[0] and opened.recommendations.equals(lists)
    with pytest.raises(InputError, match="A later run has replaced"):
        compare(pd.read_parquet("a.parquet"), b)


def test_a_lock_that_is_never_freed_ends_with_a_message(monkeypatch):
    run(write_config())
    monkeypatch.setattr(draft, "LOCK_SECONDS", 0.05)
    with FileLock(OUT / draft.LOCK):
        assert "still locked after 0.05 seconds" in cli("table", OUT, status=1).stderr
    cli("table", OUT)


def test_a_file_system_without_locks_is_named_as_the_cause(monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(draft, "LOCK_SECONDS", 0.05)
    monkeypatch.setattr("fcntl.flock", refuse)
    assert re.search("(without|has no) locks", cli("run", write_config(), status=1).stderr)


def test_a_list_file_stores_only_the_items_that_it_lists():
    frame = ratings_frame()
    names = [f"{n:x}" for n in np.random.default_rng(0).integers(2**62, size=20_000)]
    rare = pd.DataFrame({"user": 0, "item": names, "rating": 1})
    run(write_config(), data=pd.concat([frame.astype({"item": str}), rare]))
    assert (OUT / "recommendations.parquet").stat().st_size < 40_000


KILLER = """
import os, pathlib, signal, sys
from recsys_cli.cli import main
from recsys_cli.engine import checkpoints
from recsys_cli.models import work

checkpoints.LEAST_SECONDS = checkpoints.SECONDS_PER_BYTE = 0
work.SMALLEST_BLOCK = 3000
where, left, replace = sys.argv[1], int(sys.argv[2]), pathlib.Path.replace

def dying(self, target):
    global left
    left -= where in str(self)
    if left == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(self, target)

pathlib.Path.replace = dying
main(["run", "study.yaml", "--no-report", *sys.argv[3:]])
"""


def run_until(where, count, *options):
    """Run in small blocks, and die just before the count-th rename of such a file."""
    command = [sys.executable, "-c", KILLER, where, str(count), *options]
    return subprocess.run(command, capture_output=True, text=True)


HELD_OUT = {
    "split": {"method": "held-out-users", "test_fraction": 0.6},
    "evaluation": {"candidates": {"sampled": 15}},
}


@pytest.mark.parametrize("protocol", [{}, HELD_OUT], ids=["default", "held-out-sampled"])
def test_a_killed_run_resumes_inside_its_models(protocol):
    models = {"UB": MODELS["UB"], "MF": {"model": "ials", "factors": 3, "iterations": 9}}
    write_config(models=models, **protocol)
    assert not run_until("never", 1, "--out", "calm", "--no-cache").returncode
    messages = ""
    for count in range(3, 12):
        attempt = run_until("recsys-partial", count)
        messages += attempt.stderr
        if attempt.returncode != -signal.SIGKILL:
            break
        assert not (OUT / "metrics.csv").exists()
    assert "Resuming UB: 2 of" in messages and "Resuming MF" in messages
    assert load_results(OUT).recommendations.equals(load_results("calm").recommendations)
    assert not list(OUT.glob(".recsys-draft*"))


def test_a_kill_while_files_move_leaves_the_new_results_whole():
    run(write_config(models={"old": MODELS["POP"]}))
    expected = run(write_config(), out="calm")
    assert run_until("recsys-ready", 4).returncode == -signal.SIGKILL
    results = load_results(OUT)
    assert results.metrics.equals(expected.metrics) and results.per_user.equals(expected.per_user)
    assert {path.name for path in OUT.iterdir()} == {path.name for path in Path("calm").iterdir()}


def test_ctrl_c_stops_a_model_that_never_returns():
    run(write_config())
    before = snapshot(OUT)
    Path("stuck.py").write_text(
        "import threading\nfrom recsys_cli import Model\n"
        "class Stuck(Model):\n    name = 'stuck'\n"
        "    def fit(self, train):\n        open('started', 'w')\n"
        "        threading.Event().wait()\n"
    )
    command = [
        *RECSYS,
        "run",
        write_config(models={"S": {"model": "stuck"}}),
        "--plugin",
        "stuck.py",
    ]
    process = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("started").exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
    assert snapshot(OUT) == before and not list(OUT.glob(".recsys-draft*"))


def test_folders_that_cannot_be_opened_say_why():
    manifest = run(write_config()).manifest
    assert "Did you mean results/study/run" in cli("compare", "results/study", status=2).stderr
    (OUT / "metrics.csv").write_text("model\nPOP\n")
    assert "metrics.csv has been edited" in cli("table", OUT, status=2).stderr
    (OUT / "per_user.parquet").write_bytes(b"x")
    assert "per_user.parquet is missing or damaged" in cli("compare", OUT, status=2).stderr
    (OUT / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert "newer recsys" in cli("compare", OUT, status=2).stderr
