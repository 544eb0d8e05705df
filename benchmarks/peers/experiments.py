"""irspack's own tuner."""

import time
from typing import Any

import irspack
import scipy.sparse as sp
from peers.common import THREADS
from timing import serve


def tuning(path: str, model: str) -> dict[str, Any]:
    train, test = (sp.csr_matrix(sp.load_npz(f"{path}-{name}.npz")) for name in ("train", "test"))
    kind = {
        "item-knn": irspack.CosineKNNRecommender,
        "rp3beta": irspack.RP3betaRecommender,
        "ials": irspack.IALSRecommender,
    }[model]
    start = time.perf_counter()
    evaluator = irspack.Evaluator(test, cutoff=10, target_metric="ndcg", n_threads=THREADS)
    _, trials = kind.tune(train, evaluator, n_trials=50, tuning_random_seed=0, n_threads=THREADS)
    return {"seconds": time.perf_counter() - start, "check": float(-trials["value"].min())}


if __name__ == "__main__":
    serve(globals())
