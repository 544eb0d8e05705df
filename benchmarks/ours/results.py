"""recsys's side of the benchmarks of results."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from timing import repeat, serve


def comparing(users: int, scipy: bool) -> dict[str, Any]:
    """The default tests of 12 models on one metric. The check is the mean raw p-value."""
    import pyarrow as pa
    from scipy import stats

    import recsys_cli
    from recsys_cli.results.draft import Draft
    from recsys_cli.results.storage import ParquetLog, ids

    rng = np.random.default_rng(0)
    ease = rng.beta(1, 3, users)
    values = {f"m{n}": ease * rng.random(users) * (rng.random(users) < 0.8) for n in range(12)}
    if scipy:
        pairs = [(values[a], values[b]) for a in values for b in values if a < b]
        tests = (stats.ttest_rel, stats.wilcoxon)
        return repeat(lambda: float(np.mean([test(*p).pvalue for p in pairs for test in tests])))
    with tempfile.TemporaryDirectory() as folder:
        draft = Draft(Path(folder))
        log, names = ParquetLog(draft.path / "per_user.parquet"), pa.array(map(str, range(users)))
        for label, value in values.items():
            log.add(
                model=label,
                split=1,
                user=ids(np.arange(users), names),
                metric="nDCG@10",
                value=value,
            )
        log.close()
        config = {
            "seed": 0,
            "models": dict.fromkeys(values),
            "evaluation": {"metrics": ["nDCG@10"]},
        }
        draft.commit({"format_version": 1, "config": config})
        return repeat(lambda: float(recsys_cli.compare(folder).p_value.mean()))


if __name__ == "__main__":
    serve(globals())
