"""A metric of your own: recsys run CONFIG --plugin serendipity.py"""

import numpy as np

from recsys_cli import Metric, TopN


class Serendipity(Metric):
    """Precision that counts only the hits outside the n most popular items."""

    name = "Serendipity"

    def per_user(self, lists: TopN) -> np.ndarray:
        obvious = np.argsort(-lists.popularity, kind="stable")[: lists.n]
        surprises = (lists.gains > 0) & ~np.isin(lists.items, obvious)
        return surprises.sum(axis=1) / lists.n
