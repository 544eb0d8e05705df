import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from click.testing import CliRunner

import recsys_cli
from recsys_cli.cli import main
from recsys_cli.data.interactions import Interactions, narrowed
from recsys_cli.data.loading import load
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import Split
from recsys_cli.engine.blocks import Executor
from recsys_cli.engine.checkpoints import SavedWork
from recsys_cli.engine.executor import executing
from recsys_cli.engine.runner import Runner
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.kernels.ranking import Lists
from recsys_cli.kernels.sparse import Csr, indptr_of
from recsys_cli.models.base import training_for
from recsys_cli.models.registry import BUILT_IN
from recsys_cli.models.training import Training
from recsys_cli.support.cache import Cache

ROOT = Path(__file__).parent.parent
RECSYS = [sys.executable, "-m", "recsys_cli"]
MODELS = {
    "POP": {"model": "popularity"},
    "UB": {"model": "user-knn", "k": 10},
    "IB": {"model": "item-knn", "k": 10},
}


def interactions(matrix):
    """From a dense matrix in which 0 is unrated."""
    users, items = np.nonzero(matrix)
    values = narrowed(matrix[users, items].astype(float))
    rows = Csr(
        indptr_of((matrix != 0).sum(axis=1)), items.astype(np.uint32), values, matrix.shape[1]
    )
    return Interactions(*(pa.array(map(str, range(size))) for size in matrix.shape), rows)


def random_split(seed, users=40, items=30, density=0.35, kind="stars"):
    """Dense train and test ratings with a long tail. User 1 and item 2 have no training ratings."""
    rng = np.random.default_rng(seed)
    chances = rng.permutation(2 * density * np.linspace(0.05, 1, items) ** 2)
    ratings = {
        "stars": lambda: rng.integers(1, 6, (users, items)),
        "halves": lambda: rng.integers(1, 11, (users, items)) / 2,
        "plays": lambda: np.ceil(rng.lognormal(1.5, 1.5, (users, items))),
        "real": lambda: rng.uniform(0.1, 5, (users, items)),
    }[kind]() * (rng.random((users, items)) < chances)
    tested = rng.random(ratings.shape) < 0.25
    tested[1], tested[:, 2] = True, True
    ratings[0, :2], tested[0, :2] = 5, [False, True]
    return ratings * ~tested, ratings * tested


def model_of(settings):
    kind = next(kind for kind in BUILT_IN if kind.name == settings["model"])
    return kind(**{key: value for key, value in settings.items() if key != "model"})


def evaluator_of(train, test, threshold=0, n=8, **evaluation):
    protocol = Evaluation(**{"metrics": [f"P@{n}"], "cold_users": "include"} | evaluation)
    return Evaluator(Split(interactions(train), interactions(test)), threshold, protocol)


def rank(evaluator, *settings, threads=1):
    """The lists of each setting, computed together."""
    models = dict(enumerate(map(model_of, settings)))
    with executing(threads, None) as executor:
        outcomes = Runner(executor, Cache(enabled=False), seed=0).run(models, evaluator.task)
        lists = {outcome.key: Lists(*outcome.arrays) for outcome in outcomes}
    return [lists[key] for key in models]


def fit(feedback, settings):
    """A fitted model, and the `Work` to rank with."""
    model, work = model_of(settings), SavedWork(Executor(), Cache(enabled=False), "", "")
    return model.fitted_on(training_for(model, Training(feedback, 0, work))), work


def ratings_frame(seed=0, users=60, items=40):
    matrix = sum(random_split(seed, users, items))
    user, item = np.nonzero(matrix)
    times = np.random.default_rng(seed).integers(1_600_000_000, 1_700_000_000, len(user))
    return pd.DataFrame(
        {"user": user, "item": item, "rating": matrix[user, item], "timestamp": times}
    )


def write_config(name="study.yaml", **sections):
    """A small experiment on ratings.csv, which is made if it is missing."""
    if not Path("ratings.csv").exists():
        ratings_frame().to_csv("ratings.csv", index=False)
    config = {"dataset": {"path": "ratings.csv", "threshold": 2}, "models": MODELS} | sections
    Path(name).write_text(json.dumps(config, indent=1, ensure_ascii=False))
    return name


def run(config, command=recsys_cli.run, **options):
    table = command(config, **{"report": False, "quiet": True} | options)
    return recsys_cli.load_results(table.attrs["folder"])


def search(config, **options):
    return run(config, recsys_cli.grid_search, **options)


def cli(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def spawn(*arguments, **options):
    return subprocess.run(
        [*RECSYS, *map(str, arguments)], capture_output=True, text=True, **options
    )


def read(content=None, name="ratings.csv", method="holdout", **dataset):
    """The rows of a file, as sorted (user, item, rating[, timestamp])."""
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    loaded = load(Dataset(path=name, **dataset), Splitting(method=method), Cache())
    return rows_of(loaded.merge(loaded.whole))


def rows_of(data):
    return [tuple(row.values()) for row in data.to_table().to_pylist()]


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".recsys-" not in str(path)}
