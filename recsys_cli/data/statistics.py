"""The statistics that `recsys datasets describe` prints."""

import numpy as np

from recsys_cli.data.interactions import Interactions
from recsys_cli.kernels.sparse import totals

HEAD_SHARE = 0.2
"""The most popular fifth of the items is the head; the rest is the long tail."""


def gini(counts: np.ndarray) -> float:
    """0 if all counts are equal, and nearly 1 if one holds everything."""
    if not counts.sum():
        return np.nan
    places = 2 * np.arange(len(counts)) - (len(counts) - 1.0)
    return float(places @ np.sort(counts) / (len(counts) * counts.sum()))


def head_of(popularity: np.ndarray, share: float = HEAD_SHARE) -> np.ndarray:
    return np.argsort(-popularity, kind="stable")[: int(np.ceil(share * len(popularity)))]


def summary(parts: list[Interactions]) -> dict[str, str]:
    (users, items), size = parts[0].shape, sum(map(len, parts))
    by_user = sum(part.ratings.lengths for part in parts)
    by_item = np.sum([totals(part.ratings.indices, items) for part in parts], axis=0)

    def spread(counts: np.ndarray) -> str:
        return f"least {counts.min():,}, median {np.median(counts):,.0f}, most {counts.max():,}"

    return {
        "Ratings": f"{size:,}",
        "Users": f"{users:,}",
        "Items": f"{items:,}",
        "Density": f"{100 * size / (users * items):.3g}%",
        "Ratings of a user": spread(np.asarray(by_user)),
        "Ratings of an item": spread(by_item),
        "Popularity skew": f"Gini {gini(by_item):.3f}; the top {HEAD_SHARE:.0%} of items hold "
        f"{by_item[head_of(by_item)].sum() / size:.1%} of the ratings",
    }


def histogram(parts: list[Interactions], bins: int = 12) -> dict[str, int]:
    """The count of each rating, or of ranges if there are many: widening ones for play counts."""
    values, counts = np.unique(np.concatenate([p.ratings.data for p in parts]), return_counts=True)
    if len(values) <= bins:
        return {f"{value:g}": int(count) for value, count in zip(values, counts)}
    low, high = float(values[0]), float(values[-1])
    edges = (np.geomspace if 0 < 100 * low < high else np.linspace)(low, high, bins + 1)
    sizes = np.histogram(values, edges, weights=counts)[0]
    return {f"{a:,.6g} to {b:,.6g}": int(size) for a, b, size in zip(edges, edges[1:], sizes)}
