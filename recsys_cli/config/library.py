"""The configs that come with recsys."""

from pathlib import Path

_RUN, _SEARCH = ("run",), ("grid-search",)
PAPERS: dict[str, dict[str, tuple[str, ...]]] = {
    "sigir2017": {
        "ml1m": _RUN + _SEARCH,
        "ml1m-bias": _RUN,
        **dict.fromkeys(("cm100k", "netflix", "lastfm", "lastfm-2k"), _RUN + _SEARCH),
    },
    "ecir2015": dict.fromkeys(
        ("ml100k-smoothing", "ml1m-smoothing", "yahoo-r3-smoothing", "coat"), _SEARCH
    ),
    "sigir2018": {"sigir2018": _RUN},
    "recsys2020": {"recsys2020": _RUN},
    "tois2021": {"ncf-ml-1m": _RUN},
    "umap2022": dict.fromkeys(("umap22-ml-1m", "umap22-epinions"), _RUN),
    "recsys2023": dict.fromkeys(("gowalla", "yelp2018", "amazon-book"), _RUN),
}
"""For each paper: its configs, and the commands that reproduce them."""


def shipped_configs() -> dict[str, Path]:
    """A wheel carries them beside this file; a clone has them at its top."""
    here = Path(__file__).parent
    folder = here / "shipped" if (here / "shipped").is_dir() else here.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
