from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import interactions, ratings_frame, rows_of, run, snapshot, spawn, write_config
from hypothesis import given
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.data.filters import k_core
from recsys_cli.data.loading import load
from recsys_cli.data.prepared import Prepared
from recsys_cli.data.read.table import frame_to_table
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import validation_split
from recsys_cli.support.cache import Cache


def prepare(frame, seed=0, dataset=None, **split):
    dataset, splitting = Dataset(**dataset or {}), Splitting(**split)
    return Prepared(
        *load(dataset, splitting, Cache(), frame_to_table(frame)), dataset, splitting, seed
    )


def parts(frame, **options):
    return [(rows_of(s.train), rows_of(s.test)) for s in prepare(frame, **options).splits()]


@given(st.integers(0, 999), st.sampled_from(["holdout", "kfold", "temporal", "leave-last-out"]))
def test_parts_are_disjoint_and_complete(seed, method):
    frame = ratings_frame(seed, 15, 12)
    everything = sorted(zip(frame.user.astype(str), frame.item.astype(str), frame.rating))
    splits = parts(frame, seed=seed, method=method)
    for train, test in splits:
        assert sorted(row[:3] for row in train + test) == everything
        assert method == "leave-last-out" or abs(len(test) - len(frame) / 5) < 1
        assert method != "temporal" or max(row[3] for row in train) < min(row[3] for row in test)
    assert method != "kfold" or sorted(row for _, test in splits for row in test) == everything


def test_repeats_and_seeds_differ_and_are_fair():
    frame = ratings_frame(0, 10, 10)
    tests = [test for _, test in parts(frame, repeats=400, test_fraction=0.5)]
    assert tests[0] != tests[1] and tests[0] != parts(frame, seed=1, test_fraction=0.5)[0][1]
    assert all(
        150 < count < 250 for count in Counter(row for test in tests for row in test).values()
    )


def test_leave_last_out_keeps_short_profiles():
    frame = pd.DataFrame({"user": list("aaabc"), "item": list("xyzxy"), "time": [1, 3, 2, 5, 6]})
    ((train, test),) = parts(frame, method="leave-last-out")
    assert test == [("a", "y", 1, 3)] and len(train) == 4
    assert [row[1] for row in parts(frame, method="leave-last-out", n=2)[0][1]] == ["y", "z"]


def test_splits_by_time_need_times():
    with pytest.raises(InputError, match="has no times"):
        parts(ratings_frame().drop(columns="timestamp"), method="temporal")
    with pytest.raises(InputError, match="the same time"):
        parts(ratings_frame().assign(timestamp=0), method="temporal")


def test_validation_of_a_temporal_split_is_temporal():
    split = next(prepare(ratings_frame(), method="temporal").splits())
    inner = validation_split(split, Splitting(method="temporal"), 0.2, 0)
    assert inner.train.times.max() < inner.test.times.min() <= split.train.times.max()
    assert sorted(rows_of(inner.train) + rows_of(inner.test)) == sorted(rows_of(split.train))


def test_k_core_runs_until_nothing_changes():
    frame = pd.DataFrame({"user": list("aabbccd"), "item": list("xyxyyzz")})
    data = prepare(frame, dataset={"min_user_ratings": 2, "min_item_ratings": 2})
    assert data.user_ids.to_pylist() == ["a", "b"]
    assert data.account.rows == {"read": 7, "after_duplicates": 7, "after_k_core": 4}


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 5))
def test_k_core_matches_repeated_filtering(seed, per_user, per_item):
    rated = core = np.random.default_rng(seed).random((20, 20)) < 0.25
    for _ in range(40):
        core = core & (core.sum(1) >= per_user)[:, None] & (core.sum(0) >= per_item)
    kept = k_core(
        interactions(rated), Dataset(min_user_ratings=per_user, min_item_ratings=per_item)
    )
    assert np.array_equal(kept.ratings.to_scipy().toarray(), core)


def test_given_files_lose_their_overlap_from_test():
    Path("train.csv").write_text("a,x,5\na,y,4\nb,x,3\n")
    Path("test.csv").write_text("a,x,5\nb,y,4\nc,z,1\n")
    split = {"method": "given", "train": ["train.csv"] * 2, "test": ["test.csv"] * 2}
    manifest = run(write_config(dataset={}, split=split)).manifest
    assert manifest["data"]["rows"]["dropped_from_test"] == 2
    assert [(one["train"], one["test"]) for one in manifest["splits"]] == [(3, 2)] * 2


def test_a_seed_gives_identical_files_in_other_processes():
    models = {
        "R": {"model": "random"},
        "U": {"model": "user-knn"},
        "MF": {"model": "ials", "factors": 3},
    }
    config = write_config(split={"method": "kfold"}, models=models)
    files = []
    for threads in (1, 2):
        assert not spawn(
            "run", config, "--threads", threads, "--no-cache", "--no-report"
        ).returncode
        files.append(
            {p: content for p, content in snapshot("results").items() if p.suffix != ".json"}
        )
    assert files[0] == files[1]


def test_shuffling_keeps_popularity_and_breaks_up_profiles():
    frame = pd.DataFrame(
        {"user": np.arange(3000) // 3, "item": np.arange(3000) // 30 * 3 + np.arange(3000) % 3}
    )
    ((train, test),) = parts(frame, dataset={"shuffle": True})
    popularity = Counter()
    for _, item, rating in train + test:
        popularity[item] += rating
    assert 2950 < sum(popularity.values()) <= 3000 and max(popularity.values()) == 10
    assert np.mean([int(user) // 10 == int(item) // 3 for user, item, _ in train]) < 0.05
