"""Benchmarks of RM1 and RM2, which no peer offers."""

from harness import DATA, WORK, ours, recsys, show
from jobs import CONFIGS, models

NEIGHBORHOODS = ("knn", "ppc")


def _defaults(data: str, neighborhoods: tuple[str, ...] = NEIGHBORHOODS) -> None:
    for neighborhood in neighborhoods:
        for model in ("rm1", "rm2"):
            figure = models(data, {"model": model, "neighborhood": neighborhood}, threshold=0)
            show(f"{model.upper()} with {neighborhood}, {data}", "recsys", figure)


def relevance() -> None:
    _defaults("ml-1m")
    knn = {"model": "rm2", "neighborhood": "knn"}
    sampled = models("ml-1m", knn, threshold=0, candidates={"sampled": 100})
    show("RM2 with knn, ml-1m, 100 sampled candidates", "recsys", sampled)


def ecir() -> None:
    """The 66 points of the study. On one thread, the time is also the processor time."""
    ours("relevance.write_yahoo_shape", folder=str(DATA / "yahoo-r3"))
    command = "grid-search", CONFIGS / "yahoo-r3-smoothing.yaml", "--out", WORK / "ecir"
    options = "--threads", 1, "--no-cache", "--no-report", "--quiet"
    recsys(*command, *options, "--only", "RM1-AD,RM2-AD")  # This compiles the kernels.
    job = "The ECIR grids on Yahoo! R3's shape, whole process, one thread"
    show(job, "recsys", recsys(*command, *options))


def relevance_20m_knn() -> None:
    _defaults("ml-20m", ("knn",))


def relevance_20m_ppc() -> None:
    _defaults("ml-20m", ("ppc",))


def relevance_dense() -> None:
    for neighborhood in NEIGHBORHOODS:
        job, model = (
            f"RM2 with {neighborhood}, ml-1m",
            {"model": "rm2", "neighborhood": neighborhood},
        )
        mine = show(job, "recsys", models("ml-1m", model, threshold=0))
        dense = ours("relevance.dense_rm2", data="ml-1m", neighborhood=neighborhood)
        show(job, "dense NumPy", dense, mine)


GROUPS = [relevance, ecir, relevance_20m_knn, relevance_20m_ppc, relevance_dense]
