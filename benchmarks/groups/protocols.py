"""Benchmarks of splits and evaluation, each on a tenth of the 20M shape's users and on all."""

from typing import Any

from harness import ours, show
from jobs import data_file

ALL_KINDS = ["nDCG@1000", "R@1000", "Popularity@1000", "Gini@1000"]


def _at_two_sizes(title: str, job: str, **arguments: Any) -> None:
    """A ratio near 10 is linear growth. Both sides' peaks include loading all the data."""
    data_file("ml-20m")
    small = show(title, "2M ratings", ours(f"protocols.{job}", one_user_in=10, **arguments))
    show(title, "20M ratings", ours(f"protocols.{job}", one_user_in=1, **arguments), small)


def splits() -> None:
    methods = ["holdout", "kfold", "user-holdout", "held-out-users", "temporal", "leave-last-out"]
    for method in methods:
        _at_two_sizes(f"Split: {method}", "splitting", split={"method": method}, filters={})
    last_100 = {"method": "leave-last-out", "n": 100}
    _at_two_sizes("Split: leave-last-out, n = 100", "splitting", split=last_100, filters={})
    for title, filters in {
        "20-core": {"min_user_ratings": 20, "min_item_ratings": 20},
        "shuffle": {"shuffle": True},
    }.items():
        _at_two_sizes(f"Split: holdout, {title}", "splitting", split={}, filters=filters)


def protocols() -> None:
    for title, evaluation in {
        "all items": {},
        "100 sampled": {"candidates": {"sampled": 100}},
        "100 sampled by popularity": {"candidates": {"sampled": 100, "by": "popularity"}},
        "99 from a file": {"candidates": "file"},
        "SNIPS-R": {"metrics": ["SNIPS-R@10"], "propensities": {"gamma": 2}},
        "10 + 2 groups": {"groups": {"users": {"quantiles": 10}, "items": {"head": 0.2}}},
        "100 + 2 groups": {"groups": {"users": {"quantiles": 100}, "items": {"head": 0.2}}},
    }.items():
        _at_two_sizes(f"Evaluate: {title}", "evaluating", evaluation=evaluation)
    _at_two_sizes("Evaluate: random fill", "evaluating", evaluation={"fill": "random"}, kept=5)


def deep_lists() -> None:
    sampled = {"candidates": {"sampled": 1000}}
    _at_two_sizes("Evaluate: 1,000 sampled", "evaluating", evaluation=sampled)
    deep = {"metrics": ALL_KINDS}
    _at_two_sizes("Evaluate and audit at cutoff 1,000", "evaluating", evaluation=deep, audit=True)


GROUPS = [splits, protocols, deep_lists]
