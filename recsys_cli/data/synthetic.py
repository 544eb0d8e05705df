"""Seeded synthetic ratings with taste groups and a long tail."""

import numpy as np
import pyarrow as pa


def demo_ratings(users: int = 1500, items: int = 800, groups: int = 8) -> pa.Table:
    """Stars from 1 to 5. Users choose popular items, and choose and like those of their group."""
    rng = np.random.RandomState(0)  # The one generator whose stream NumPy keeps fixed.
    popularity = rng.permutation(1 / (np.arange(items) + 12.0) ** 1.1)
    quality = 0.25 * (np.log(popularity) - np.log(popularity).mean()) + rng.normal(0, 0.4, items)
    to_taste = rng.randint(groups, size=(users, 1)) == rng.randint(groups, size=items)
    sizes = np.clip(rng.lognormal(3.6, 0.7, (users, 1)), 10, items // 3)
    waits = rng.exponential(size=(users, items)) / (popularity * np.where(to_taste, 8, 1))
    user, item = np.nonzero(waits.argsort().argsort() < sizes)
    liking = 2.7 + quality[item] + 1.1 * to_taste[user, item] + rng.normal(0, 0.8, len(user))
    return pa.table(
        {
            "user": user + 1,
            "item": item + 1,
            "rating": np.clip(np.rint(liking), 1, 5),
            "timestamp": rng.randint(1_500_000_000, 1_600_000_000, len(user)),
        }
    )
