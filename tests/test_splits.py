from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import interactions, ratings_frame, rows_of, run, snapshot, spawn, write_config
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.data.loading import load
from recsys_cli.data.prepared import everything, prepare
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import validation_split, with_validation
from recsys_cli.kernels.cores import core_of
from recsys_cli.kernels.quickselect import nth_largest
from recsys_cli.kernels.sparse import indptr_of
from recsys_cli.support.cache import Cache

RANDOM = ["holdout", "kfold", "user-holdout", "held-out-users"]
BY_TIME = ["temporal", "leave-last-out"]
CORE = {"min_user_ratings": 3, "min_item_ratings": 2}
JANUARY = 1_640_995_200


def all_data(dataset, splitting, seed, cache, times):
    return everything(load(dataset, splitting, cache, times=times), dataset, seed)


def prepared(frame, seed=0, dataset=None, function=prepare, times=False, **split):
    frame.to_csv("rows.csv", index=False)
    dataset = Dataset(path="rows.csv", **dataset or {})
    return function(dataset, Splitting(**split), seed, Cache(enabled=False), times=times)


def from_files(dataset=None, seed=0, **frames):
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False)
    splitting = Splitting(method="given", **{name: f"{name}.csv" for name in frames})
    (split,) = prepare(Dataset(**dataset or {}), splitting, seed, Cache(enabled=False)).splits()
    return split, splitting


def contents(split, columns=4):
    return {name: [row[:columns] for row in rows_of(part)] for name, part in split.parts.items()}


def parts(frame, **options):
    return [tuple(contents(split).values()) for split in prepared(frame, **options).splits()]


def pairs(text):
    """`ax by` is user a with item x, and user b with item y."""
    return pd.DataFrame(map(tuple, text.split()), columns=["user", "item"])


def spelled(part):
    return " ".join(user + item for user, item, *_ in rows_of(part))


def event_log(seed, size=400):
    """Many pairs repeat, and no two rows share a time."""
    rng = np.random.default_rng(seed)
    columns = {"user": 25, "item": 20, "rating": 5}
    frame = pd.DataFrame({name: rng.integers(1, top + 1, size) for name, top in columns.items()})
    return frame.assign(timestamp=JANUARY + 60 * rng.permutation(size))


@given(st.integers(0, 999), st.sampled_from(RANDOM + BY_TIME))
def test_parts_are_disjoint_and_complete(seed, method):
    frame = ratings_frame(seed, 20, 14)
    rows = sorted(zip(frame.user.astype(str), frame.item.astype(str), frame.rating))
    splits = parts(frame, seed=seed, method=method)
    for train, *history, test in splits:
        assert sorted(row[:3] for part in (train, *history, test) for row in part) == rows
        if method in ("holdout", "kfold", "temporal"):
            assert abs(len(test) - len(frame) / 5) < 1
        assert method != "temporal" or max(row[3] for row in train) < min(row[3] for row in test)
    assert method != "kfold" or sorted(row for _, test in splits for row in test) == rows


@pytest.mark.parametrize("method", ["holdout", "user-holdout"])
def test_repeats_and_seeds_differ_and_are_fair(method):
    frame, options = (
        pairs("aw ax ay az bw bx cx cy dy dz"),
        {"test_fraction": 0.5, "method": method},
    )
    frame = pd.concat([frame, frame.assign(user=frame.user * 2), frame.assign(user=frame.user * 3)])
    tests = [test for _, test in parts(frame, repeats=400, **options)]
    assert tests[0] != tests[1] and tests[0] != parts(frame, seed=1, **options)[0][1]
    counts = Counter(row for test in tests for row in test)
    assert len(counts) == len(frame) and all(150 < count < 250 for count in counts.values())


@pytest.mark.parametrize(
    ("dataset", "split", "expected"),
    [
        ({}, {}, "8bdeb92f1530281f2878e5bc3874bee0"),
        (
            CORE | {"shuffle": True},
            {"method": "kfold", "repeats": 2},
            "6001e69c890ace2ab4f50438d804eb14",
        ),
    ],
)
def test_splits_keep_their_hashes(dataset, split, expected):
    """Folders are comparable only if their splits have equal hashes, so these must not change."""
    frame = event_log(0).drop_duplicates(["user", "item"])
    assert list(prepared(frame, 3, dataset, **split).splits())[-1].fingerprint == expected


def test_user_holdout_tests_a_share_of_every_profile():
    sizes = {"a": 1, "b": 2, "c": 7, "d": 8, "e": 20}
    frame = pd.DataFrame([(u, i) for u in sizes for i in range(sizes[u])], columns=["user", "item"])
    ((_, test),) = parts(frame, method="user-holdout")
    assert Counter(row[0] for row in test) == {"b": 1, "c": 1, "d": 2, "e": 4}


def test_held_out_users_never_enter_training_and_validation_holds_out_others():
    frame = pd.DataFrame([(u, i) for u in range(50) for i in range(10)], columns=["user", "item"])
    options = {"method": "held-out-users", "history_fraction": 0.7}
    (split,) = prepared(frame, **options).splits()
    inner = validation_split(split, Splitting(**options), 0.25, 0)
    for one, trained in ((split, 40), (inner, 30)):
        train, history, test = (Counter(r[0] for r in rows) for rows in contents(one).values())
        assert len(train) == trained and not train.keys() & history.keys()
        assert history == dict.fromkeys(test, 7) and list(test.values()) == [3] * 10
    assert set(inner.train.user_ids.to_pylist()) == {row[0] for row in rows_of(split.train)}


def test_leave_last_out_keeps_short_profiles():
    frame = pairs("ax ay az bx cy bz").assign(time=JANUARY + np.array([1, 3, 2, 5, 6, 0]))
    ((train, test),) = parts(frame, method="leave-last-out")
    assert [row[:2] for row in test] == [("a", "y"), ("b", "x")] and len(train) == 4
    assert [row[1] for row in parts(frame, method="leave-last-out", n=2)[0][1]] == ["y", "z"]


@given(st.integers(0, 999), st.integers(1, 12))
def test_the_nth_largest_matches_sorting(seed, n):
    rng = np.random.default_rng(seed)
    rows = [rng.integers(0, rng.integers(1, 40), size) for size in rng.integers(0, 30, 20)]
    found = nth_largest(indptr_of(np.array(list(map(len, rows)))), np.concatenate(rows), n)
    assert found.tolist() == [np.sort(row)[-n] if len(row) > n else np.inf for row in rows]


def test_leave_last_out_breaks_ties_at_random():
    rows = [(u, i, JANUARY + min(i, 1) + (i == 5)) for u in range(400) for i in range(6)]
    frame = pd.DataFrame(rows, columns=["user", "item", "time"])
    ((_, test),) = parts(frame, method="leave-last-out", n=3)
    counts = Counter(row[1] for row in test)
    assert counts.pop("5") == 400 and sum(counts.values()) == 800
    assert sorted(counts) == list("1234") and all(160 < count < 240 for count in counts.values())


def test_splits_by_time_need_times():
    with pytest.raises(InputError, match="has no times"):
        parts(ratings_frame().drop(columns="timestamp"), method="temporal")
    with pytest.raises(InputError, match="the same time"):
        parts(ratings_frame().assign(timestamp=JANUARY), method="temporal")


def test_a_later_purchase_leaves_the_earlier_one_in_training():
    frame = pairs("ua va vb wb wc xb xd ud ya yc za zb ua vc ub")
    (split,) = prepared(frame.assign(time=JANUARY + frame.index), method="temporal").splits()
    assert (len(split.train), spelled(split.test), split.dropped) == (12, "ub vc", 1)
    assert rows_of(split.train)[0] == ("u", "a", 1, JANUARY)


def test_later_plays_do_not_count_in_training():
    frame = pairs("ax ay ax bx by cx cz bz ax cy")
    (split,) = prepared(frame.assign(time=JANUARY + frame.index), method="temporal").splits()
    assert rows_of(split.train)[0][:3] == ("a", "x", 2) and spelled(split.test) == "cy"


def cut_by_hand(frame, method):
    if method == "temporal":
        instant = frame.timestamp.sort_values().iloc[-round(len(frame) / 5)]
        return frame[frame.timestamp < instant], frame[frame.timestamp >= instant]
    first = frame.groupby(["user", "item"]).timestamp.transform("min")
    place = first.groupby(frame.user).rank(method="dense", ascending=False)
    tested = (place <= 2) & (place.groupby(frame.user).transform("max") > 2)
    instant = first.where(tested).groupby(frame.user).transform("min").fillna(np.inf)
    return frame[~tested & (frame.timestamp <= instant)], frame[tested]


@pytest.mark.parametrize("method", BY_TIME)
@pytest.mark.parametrize("rule", ["latest", "sum", "events"])
@pytest.mark.parametrize("filters", [{}, {"min_user_ratings": 6, "min_item_ratings": 8}])
def test_a_time_split_and_its_validation_equal_cuts_made_by_hand(method, rule, filters):
    frame = event_log(1, 600).drop(columns=["rating"] if rule == "events" else [])
    dataset = filters | ({} if rule == "events" else {"duplicates": rule})
    options = {"method": method} | ({"n": 2} if method == "leave-last-out" else {})
    (split,) = prepared(frame, 0, dataset, **options).splits()
    train, test = cut_by_hand(frame, method)
    by_hand, _ = from_files(dataset, train=train, test=test)
    assert split.fingerprint == by_hand.fingerprint and split.dropped > 0

    inner = validation_split(split, Splitting(**options), 0.2, 0)
    train, test = cut_by_hand(train, method)
    assert inner.fingerprint == from_files(dataset, train=train, test=test)[0].fingerprint


@pytest.mark.parametrize("method", [*RANDOM, *BY_TIME, "given"])
@pytest.mark.parametrize("rule", ["latest", "sum", "error", None])
@settings(max_examples=3)
@given(seed=st.integers(0, 999), filters=st.sampled_from([{}, CORE]))
def test_held_out_values_change_neither_training_nor_validation(method, rule, seed, filters):
    frame = event_log(seed)
    frame = frame.drop_duplicates(["user", "item"]) if rule == "error" else frame
    dataset = filters | {"duplicates": rule}
    late = frame.timestamp.rank() > len(frame) - round(len(frame) / 5)

    def split_of(rows):
        if method == "given":
            return from_files(dataset, train=rows[~late], test=rows[late])
        return next(prepared(rows, seed, dataset, method=method).splits()), Splitting(method=method)

    def fitted_on(split, splitting):
        return split.train.fingerprint(), validation_split(split, splitting, 0.2, seed).fingerprint

    before, splitting = split_of(frame)
    trained = {(int(row[0]), int(row[1])) for row in rows_of(before.train)}
    held_out = np.array([pair not in trained for pair in zip(frame.user, frame.item)])
    if method in ("temporal", "given"):
        held_out = late  # That takes in the later rows of pairs that are trained on.
    elif method == "leave-last-out":
        tested = {(int(row[0]), int(row[1])) for row in rows_of(before.test)}
        is_tested = pd.Series([p in tested for p in zip(frame.user, frame.item)], frame.index)
        instant = frame.timestamp.where(is_tested).groupby(frame.user).transform("min")
        held_out = frame.timestamp >= instant
    after, _ = split_of(frame.assign(rating=frame.rating + 7 * held_out))
    assert fitted_on(before, splitting) == fitted_on(after, splitting)
    assert before.test.fingerprint() != after.test.fingerprint()


@pytest.mark.parametrize("dataset", [CORE | {"min_item_ratings": 11}, {"shuffle": True}])
def test_other_rows_in_the_future_change_no_filtered_training(dataset):
    past, splitting = event_log(2), Splitting(method="temporal")
    seen = []
    for seed in (3, 4):
        future = event_log(seed, 100).assign(timestamp=lambda rows: rows.timestamp + 10**6)
        (split,) = prepared(pd.concat([past, future]), 0, dataset, method="temporal").splits()
        assert split.train.times.max() < JANUARY + 10**6 <= split.test.times.min()
        seen.append((rows_of(split.train), contents(validation_split(split, splitting, 0.2, 0))))
    assert seen[0] == seen[1]
    assert seen[0][0] != parts(pd.concat([past, future]), method="temporal")[0][0]


@pytest.mark.parametrize("method", RANDOM)
def test_times_survive_splits_and_change_none(method):
    frame, dataset = ratings_frame(), CORE | {"shuffle": True}
    split = next(prepared(frame, 0, dataset, times=True, method=method).splits())
    assert (
        split.fingerprint == next(prepared(frame, 0, dataset, method=method).splits()).fingerprint
    )
    rows = set(zip(frame.item.astype(str), frame.rating, frame.timestamp))
    inner = validation_split(split, Splitting(method=method), 0.2, 0)
    assert {row[1:] for one in (split, inner) for row in rows_of(one.train)} <= rows


@pytest.mark.parametrize("method", RANDOM + BY_TIME)
def test_test_only_rows_join_every_test_part_and_change_nothing_else(method):
    frame = ratings_frame().assign(known=lambda rows: (rows.index % 3 > 0).astype(int))
    dataset = {"columns": {name: name for name in ("user", "item", "rating", "timestamp")}}
    extra = frame.query("known == 0")
    extra = set(zip(extra.user.astype(str), extra.item.astype(str), extra.rating))
    both = list(prepared(frame, 0, dataset, method=method, test_only={"known": [0]}).splits())
    alone = list(prepared(frame.query("known == 1"), 0, dataset, method=method).splits())
    assert len(both) == len(alone)
    for ours, theirs in zip(both, alone):
        ours, theirs = contents(ours, 3), contents(theirs, 3)
        trained = {row[0] for row in ours["train"]} if "history" in ours else ()
        joining = {row for row in extra if row[0] not in trained}
        assert set(ours.pop("test")) == set(theirs.pop("test")) | joining and ours == theirs


def test_k_core_runs_until_nothing_changes():
    frame, dataset = pairs("ax ay bx by cy cz dz"), {"min_user_ratings": 2, "min_item_ratings": 2}
    data = prepared(frame, dataset=dataset)
    assert data.user_ids.to_pylist() == ["a", "b"] and data.report.rows["after_k_core"] == 4
    assert spelled(prepared(frame, dataset=dataset, function=all_data)) == "ax ay bx by"
    with pytest.raises(InputError, match="No rating is left"):
        prepared(frame, dataset={"min_user_ratings": 3})


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 4))
def test_k_core_matches_repeated_filtering(seed, per_user, per_item):
    rated = core = np.random.default_rng(seed).random((20, 20)) < 0.25
    rated[:4, :4] = True
    for _ in range(40):
        core = core & (core.sum(1) >= per_user)[:, None] & (core.sum(0) >= per_item)
    users, items = core_of(interactions(rated).ratings, per_user, per_item)
    assert np.array_equal(rated & np.outer(users, items), core)


def test_all_rows_are_merged_for_a_final_fit():
    frame = pairs("ax ax ay bx").assign(time=JANUARY + np.arange(4))
    rows = rows_of(prepared(frame, function=all_data, method="temporal"))
    assert [row[:3] for row in rows] == [("a", "x", 2), ("a", "y", 1), ("b", "x", 1)]


def test_given_files_lose_their_overlap_from_test():
    Path("train.csv").write_text("a,x,5\na,y,4\nb,x,3\n")
    Path("test.csv").write_text("a,x,5\nb,y,4\nc,z,1\n")
    split = {"method": "given", "train": ["train.csv"] * 2, "test": ["test.csv"] * 2}
    manifest = run(write_config(dataset={}, split=split)).manifest
    assert manifest["data"]["rows"]["dropped_from_test"] == 2
    assert [(one["train"], one["test"]) for one in manifest["splits"]] == [(3, 2)] * 2


@pytest.mark.parametrize("dataset", [{}, {"min_user_ratings": 2}])
def test_ids_that_do_not_match_are_shown(dataset):
    train = pd.DataFrame({"user": [1, 2, 2], "item": [10, 10, 20]})
    with pytest.raises(InputError, match=r"training: `10`, `20`\. In test: `i20`, `i30`"):
        from_files(
            dataset, train=train, test=pd.DataFrame({"user": [1, 2], "item": ["i20", "i30"]})
        )


def test_data_in_which_no_item_recurs_is_refused():
    frame = pd.DataFrame({"user": np.arange(30) // 5, "item": np.arange(30)})
    with pytest.raises(InputError, match=r"(?s)scores the same.*Too few users or items recur"):
        prepared(frame)


def test_a_given_validation_part_selects_and_is_trained_on_only_when_refitting():
    frames = {"train": "ax bx by cz", "validation": "ax ay", "test": "ay az bw"}
    split, splitting = from_files(**{name: pairs(text) for name, text in frames.items()})
    assert list(map(spelled, split.parts.values())) == ["ax bx by cz", "ay", "az bw"]
    inner = validation_split(split, splitting, 0.2, 0)
    assert list(map(spelled, inner.parts.values())) == ["ax bx by cz", "ay"]
    assert inner.train.item_ids.to_pylist() == ["x", "y", "z"]
    assert list(map(spelled, with_validation(split).parts.values())) == ["ax ay bx by cz", "az bw"]


def test_given_histories_serve_validation_users_and_test_users():
    frames = {"train": "ax ay az", "history": "tx vx", "validation": "vy", "test": "tz"}
    frames = {name: pairs(text) for name, text in frames.items()}
    split, splitting = from_files(**frames)
    inner = validation_split(split, splitting, 0.2, 0)
    assert list(map(spelled, inner.parts.values())) == ["ax ay az", "vx", "vy"]
    refitted = with_validation(split)
    assert list(map(spelled, refitted.parts.values())) == ["ax ay az vx vy", "tx", "tz"]
    with pytest.raises(InputError, match="User `a` is in both"):
        from_files(**frames | {"history": pairs("tx aw")})


def test_a_seed_gives_identical_files_in_other_processes():
    models = {
        "R": {"model": "random"},
        "U": {"model": "user-knn"},
        "MF": {"model": "ials", "factors": 3},
    }
    evaluation = {"candidates": {"sampled": 12}}
    config = write_config(split={"method": "kfold"}, models=models, evaluation=evaluation)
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
