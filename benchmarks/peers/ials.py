"""iALS in irspack and implicit. The check is nDCG@20 with binary gain."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from peers.common import THREADS
from timing import repeat, serve

CUTOFF = 20


def _irspack(train: Any, rated: Any, test: Any, model: dict[str, Any], **solver: Any) -> float:
    import irspack

    fitted = irspack.IALSRecommender(
        train * model["alpha"],
        n_components=model["factors"],
        alpha0=1.0,
        nu=0,
        reg=model["regularization"],
        loss_type="ORIGINAL",
        train_epochs=model["iterations"],
        n_threads=THREADS,
        **solver,
    ).learn()
    relevant = (test > 0).astype(np.float32)
    evaluator = irspack.Evaluator(
        relevant, cutoff=CUTOFF, masked_interactions=rated, n_threads=THREADS, mb_size=1024
    )
    return evaluator.get_score(fitted)["ndcg"]


def _implicit(train: Any, rated: Any, test: Any, model: dict[str, Any]) -> float:
    import implicit
    from threadpoolctl import threadpool_limits

    confidence = train.copy()
    confidence.data = 1 + model["alpha"] * confidence.data
    options = {key: model[key] for key in ("factors", "regularization", "iterations")}
    counts = np.diff(test.indptr)
    users = np.flatnonzero(counts)
    with threadpool_limits(1, "blas"):
        fitted = implicit.als.AlternatingLeastSquares(
            **options, num_threads=THREADS, random_state=0
        )
        fitted.fit(confidence, show_progress=False)
    items = fitted.recommend(users, rated[users], N=CUTOFF)[0]
    discounts = 1 / np.log2(2 + np.arange(CUTOFF))
    found = (test[users[:, None], items].toarray() > 0) @ discounts
    return np.mean(found / np.cumsum(discounts)[np.minimum(counts[users], CUTOFF) - 1])


PEERS = {
    # Two steps are the fewest that keep irspack's accuracy.
    "irspack": lambda *job: _irspack(*job, max_cg_steps=2),
    "irspack, iALS++": lambda *job: _irspack(*job, solver_type="IALSPP"),
    "implicit": _implicit,
}


def als(peer: str, path: str, model: dict[str, Any]) -> dict[str, Any]:
    def part(name: str) -> sp.csr_matrix:
        matrix = sp.load_npz(f"{path}-{name}.npz")
        arrays = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return sp.csr_matrix(arrays, matrix.shape)

    parts = [part(name) for name in ("train", "rated", "test")]
    return repeat(lambda: float(PEERS[peer](*parts, model)), enough_seconds=5)


if __name__ == "__main__":
    serve(globals())
