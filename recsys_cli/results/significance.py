"""Paired two-tailed tests, and corrections for testing many pairs.

SciPy is imported where it is used, as a run of one model tests nothing.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from recsys_cli.results.storage import Row
from recsys_cli.support import threads

Floats = NDArray[np.float64]

ALPHA = 0.05
TESTS = ("t", "wilcoxon", "randomization")
DEFAULT_TESTS = TESTS[:2]
CORRECTIONS = {
    "holm": "Holm's",
    "bonferroni": "Bonferroni's",
    "fdr": "Benjamini-Hochberg",
    "none": "no",
}
COLUMNS = (
    *("metric", "test", "model_a", "model_b", "users", "difference"),
    *("ci_low", "ci_high", "p_value", "p_adjusted"),
)
FLIPS = 10_000
MOST_FOR_EXACT_RANKS = 20
BLOCK = 1 << 19
"""Pairs are tested together, in blocks of about this many differences."""


def margin(values: Floats, alpha: float = ALPHA) -> Floats:
    """Half the width of Student's interval for the mean along the last axis."""
    from scipy.special import stdtrit

    if (n := values.shape[-1]) < 2:
        return np.full(values.shape[:-1], np.nan)
    return np.asarray(stdtrit(n - 1, 1 - alpha / 2) * values.std(axis=-1, ddof=1) / n**0.5)


def t_test(differences: Floats) -> Floats:
    """Student's test of each row of `differences` (pairs x users).

    Equal differences have no variance to test by. They get the sign test's p, `2^(1 - users)`.
    """
    from scipy import stats

    p = np.where(differences[:, 0] == 0, 1, 0.5 ** (differences.shape[1] - 1))
    if (varied := np.ptp(differences, axis=1) > 1e-11).any():
        p[varied] = stats.ttest_1samp(differences[varied], 0, axis=1).pvalue
    return p


def wilcoxon(differences: Floats) -> Floats:
    """The signed-rank test of each row, without its zeros."""
    from scipy import stats

    p = np.ones(len(differences))
    for n, row in enumerate(differences):
        if len(nonzero := row[row != 0]):
            method = "exact" if len(nonzero) <= MOST_FOR_EXACT_RANKS else "approx"
            p[n] = stats.wilcoxon(nonzero, method=method).pvalue
    return p


def randomization(pairs: Sequence[tuple[Floats, Floats]], seed: int) -> Floats:
    """For each pair, the share of random sign flips whose sum is as far from 0 as the real one."""
    users, step = len(pairs[0][0]), 512

    def sums(start: int) -> Floats:
        differences = _differences(pairs, slice(start, start + step))
        size = differences.shape[1]
        random = np.random.RandomState([seed % 2**32, start]).bytes(size * FLIPS // 8)
        flipped = np.unpackbits(np.frombuffer(random, np.uint8)).reshape(size, FLIPS)
        totals = [differences.sum(axis=1), np.abs(differences).sum(axis=1)]
        return np.column_stack([*totals, differences @ flipped.astype(float)])

    total = np.asarray(sum(threads.imap(sums, range(0, users, step))))
    observed, scale, flipped = total[:, :1], total[:, 1:2], total[:, 2:]
    extreme = np.abs(observed - 2 * flipped) >= np.abs(observed) - 1e-11 * scale
    return (extreme.sum(axis=1) + 1) / (FLIPS + 1)


def _differences(pairs: Sequence[tuple[Floats, Floats]], users: slice = slice(None)) -> Floats:
    # Rounding keeps noise from splitting ties: 0.3 - 0.1 must equal 0.2.
    return np.array([a[users] - b[users] for a, b in pairs]).round(12)


def adjust(p: Floats, correction: str) -> Floats:
    """The p-values of one family of tests, corrected for their number."""
    if correction == "fdr":
        from scipy import stats

        return np.asarray(stats.false_discovery_control(p))
    adjusted = p.copy()
    if correction == "bonferroni":
        adjusted *= len(p)
    elif correction == "holm":
        order = np.argsort(p, kind="stable")
        adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def paired_tests(
    metric: str,
    observations: Mapping[str, Floats],
    baseline: str | None = None,
    tests: Sequence[str] = DEFAULT_TESTS,
    correction: str = "holm",
    alpha: float = ALPHA,
    seed: int = 0,
) -> list[Row]:
    """Rows of COLUMNS, from observations aligned by user. The pairs of one test are a family."""
    names = list(combinations(observations, 2))
    if baseline is not None:
        others = [label for label in observations if label != baseline]
        names = [(label, baseline) for label in others if baseline in observations]
    if not (pairs := [(observations[a], observations[b]) for a, b in names]):
        return []
    users = len(pairs[0][0])

    def block(start: int) -> dict[str, Floats]:
        differences = _differences(pairs[start : start + step])
        mean, half = differences.mean(axis=1), margin(differences, alpha)
        half[(half < 1e-11) & (mean != 0)] = np.nan  # Equal differences give no interval.
        found = {"difference": mean, "ci_low": mean - half, "ci_high": mean + half}
        functions = {"t": t_test, "wilcoxon": wilcoxon}
        return found | {test: functions[test](differences) for test in tests if test in functions}

    step = max(1, BLOCK // users)
    blocks = threads.each(block, range(0, len(pairs), step))
    columns = {name: np.concatenate([one[name] for one in blocks]) for name in blocks[0]}
    if "randomization" in tests:
        batches = [pairs[start : start + 500] for start in range(0, len(pairs), 500)]
        columns["randomization"] = np.concatenate([randomization(one, seed) for one in batches])
    rows = []
    for test in tests:
        numbers = [columns[name] for name in ("difference", "ci_low", "ci_high", test)]
        table = np.column_stack([*numbers, adjust(columns[test], correction)]).tolist()
        for pair, values in zip(names, table):
            rows.append(dict(zip(COLUMNS, (metric, test, *pair, users, *values))))
    return rows
