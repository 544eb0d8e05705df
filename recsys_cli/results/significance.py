"""Paired two-tailed tests, and corrections for testing many pairs."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr, stdtrit

from recsys_cli.support import threads

TESTS = ("t", "wilcoxon", "randomization")
DEFAULT_TESTS = TESTS[:2]
CORRECTIONS = ("holm", "bonferroni", "fdr", "none")
COLUMNS = "metric test model_a model_b users difference ci_low ci_high p_value p_adjusted"
FLIPS = 10_000


def margin(values: np.ndarray, alpha: float = 0.05) -> float:
    """Half the width of Student's interval for the mean."""
    if len(values) < 2:
        return np.nan
    return float(stdtrit(len(values) - 1, 1 - alpha / 2) * values.std(ddof=1) / len(values) ** 0.5)


def t_test(differences: np.ndarray) -> float:
    n = len(differences)
    if n < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / n**0.5
    return float(2 * stdtr(n - 1, -abs(differences.mean()) / error)) if error else 0.0


def wilcoxon(differences: np.ndarray) -> float:
    """Signed ranks without the zeros: the normal approximation, corrected for ties only."""
    # Rotating the sign bit to the end sorts by size, and keeps the sign at hand.
    bits = differences.view(np.uint64)
    keys = np.sort(bits << np.uint64(1) | bits >> np.uint64(63))
    keys = keys[np.searchsorted(keys, np.uint64(2)) :]
    if not (n := len(keys)):
        return 1.0
    sizes = keys >> np.uint64(1)
    starts = np.flatnonzero(np.concatenate([[True], sizes[1:] != sizes[:-1]]))
    ties = np.diff(starts, append=n).astype(float)
    negatives = np.add.reduceat(keys & np.uint64(1), starts)
    statistic = (starts + (ties + 1) / 2) @ negatives
    variance = n * (n + 1) * (2 * n + 1) / 24 - (ties * ties - 1) @ ties / 48
    return float(2 * ndtr(-abs(statistic - n * (n + 1) / 4) / variance**0.5))


def randomization(pairs: Sequence[tuple[np.ndarray, np.ndarray]], seed: int) -> np.ndarray:
    """For each pair, the share of random sign flips whose sum is as far from 0 as the real one."""
    users, step = len(pairs[0][0]), 512

    def sums(start: int) -> np.ndarray:
        part = slice(start, start + step)
        differences = np.nan_to_num(np.array([a[part] - b[part] for a, b in pairs]).round(12))
        size = differences.shape[1]
        random = np.random.RandomState([seed % 2**32, start]).bytes(size * FLIPS // 8)
        flipped = np.unpackbits(np.frombuffer(random, np.uint8)).reshape(size, FLIPS)
        totals = [differences.sum(axis=1), np.abs(differences).sum(axis=1)]
        return np.column_stack([*totals, differences @ flipped.astype(float)])

    total = np.asarray(sum(threads.imap(sums, range(0, users, step))))
    observed, scale, flipped = total[:, :1], total[:, 1:2], total[:, 2:]
    extreme = np.abs(observed - 2 * flipped) >= np.abs(observed) - 1e-11 * scale
    return (extreme.sum(axis=1) + 1) / (FLIPS + 1)


def adjust(p: np.ndarray, correction: str) -> np.ndarray:
    order, count = np.argsort(p, kind="stable"), len(p)
    adjusted = p * (count if correction == "bonferroni" else 1)
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(p[order] * np.arange(count, 0, -1))
    elif correction == "fdr":
        steps = p[order] * count / np.arange(1, count + 1)
        adjusted[order] = np.minimum.accumulate(steps[::-1])[::-1]
    return np.minimum(adjusted, 1)


def paired_tests(
    by_metric: Mapping[str, Mapping[str, np.ndarray]],
    baseline: str | None = None,
    tests: Sequence[str] = DEFAULT_TESTS,
    correction: str = "holm",
    alpha: float = 0.05,
    seed: int = 0,
) -> pd.DataFrame:
    """Each model's values are aligned by user. One metric under one test is a family."""

    def one_pair(pair: tuple[np.ndarray, np.ndarray]) -> dict[str, float]:
        # Rounding keeps noise from splitting ties: 0.3 - 0.1 must equal 0.2.
        differences = (pair[0] - pair[1]).round(12)
        if np.isnan(differences.sum()):
            differences = differences[~np.isnan(differences)]
        mean, half = differences.mean() if len(differences) else np.nan, margin(differences, alpha)
        row = {"users": len(differences), "difference": mean}
        quick = {"t": t_test, "wilcoxon": wilcoxon}
        p_values = {test: quick[test](differences) for test in tests if test in quick}
        return row | {"ci_low": mean - half, "ci_high": mean + half} | p_values

    tables = []
    for metric, values in by_metric.items():
        names = list(combinations(values, 2))
        if baseline is not None:
            names = [
                (label, baseline) for label in values if label != baseline and baseline in values
            ]
        if not (pairs := [(values[a], values[b]) for a, b in names]):
            continue
        table = pd.DataFrame(threads.each(one_pair, pairs))
        table["model_a"], table["model_b"] = zip(*names)
        if "randomization" in tests:
            batches = [pairs[at : at + 500] for at in range(0, len(pairs), 500)]
            table["randomization"] = np.concatenate([randomization(b, seed) for b in batches])
        for test in tests:
            p = table[test].to_numpy()
            tables.append(
                table.assign(metric=metric, test=test, p_value=p, p_adjusted=adjust(p, correction))
            )
    table = (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS.split())
    )
    return table[COLUMNS.split()]
