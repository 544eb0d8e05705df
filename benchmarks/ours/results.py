"""recsys's side of the benchmarks of results."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from timing import repeat, serve

import recsys_cli
from recsys_cli.results.recorder import Recorder
from recsys_cli.support.arrow import ids, strings_to_arrow

BASELINES = {
    "POP": {"model": "popularity"},
    "AVG": {"model": "average"},
    "RND": {"model": "random"},
}


def _ratings(users: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    items = (1000 * rng.random(20 * users) ** 3).astype(int)
    columns = {"user": np.arange(len(items)) // 20, "item": items}
    return pd.DataFrame(columns | {"rating": rng.integers(1, 6, len(items))}).drop_duplicates(
        ["user", "item"]
    )


def _run(folder: str, data: pd.DataFrame, **sections: Any) -> pd.DataFrame:
    config = {"models": BASELINES} | sections
    return recsys_cli.run(config, data, out=folder, cache=False, report=False, quiet=True)


def comparing(users: int) -> dict[str, Any]:
    """The default tests of 12 models on one metric. The check is the mean raw p-value."""
    models = {f"m{n}": {"model": "item-knn", "k": 5 * n + 5} for n in range(12)}
    with tempfile.TemporaryDirectory() as folder:
        _run(folder, _ratings(users), models=models, evaluation={"metrics": ["nDCG@10"]})
        return repeat(lambda: float(recsys_cli.compare(folder).p_value.mean()))


def recording(points: int) -> dict[str, Any]:
    """Grid points of 6,000 users each. The check is the size of their file in MB."""
    users = ids(np.arange(6000), strings_to_arrow([str(n) for n in range(6000)]))
    values = np.random.default_rng(0).binomial(10, 0.2, (100, 6000)) / 10

    def record() -> float:
        with tempfile.TemporaryDirectory() as folder:
            recorder = Recorder(Path(folder))
            for n in range(points):
                keys = {"model": "m", "split": 1, "part": "validation", "point": n + 1}
                recorder.add_point(keys, {"mu": n}, {"P@10": 0.2}, users, values[n % 100])
            recorder.finish(["m"])
            return Path(folder, "grid_per_user.parquet").stat().st_size / 1e6

    return repeat(record)


def scaling(conditions: int = 1, groups: int = 2) -> dict[str, Any]:
    """Whole runs of three baselines on 10,000 users. The check is the mean value."""
    data, sections = _ratings(10_000), {"evaluation": {"groups": {"users": {"file": ""}}}}
    if conditions > 1:
        sections["conditions"] = {f"seed {n}": {"seed": n} for n in range(conditions)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "groups.txt")
        file.write_text("".join(f"{user},g{user % groups}\n" for user in range(10_000)))
        sections["evaluation"]["groups"]["users"]["file"] = str(file)
        return repeat(lambda: float(_run(f"{folder}/out", data, **sections).value.mean()))


if __name__ == "__main__":
    serve(globals())
