"""The sentences that say under which protocol a table was measured.

They take the sections of a manifest's config, of any format, as plain dicts.
"""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from recsys_cli.support.console import counted

Section = Mapping[str, Any]

NOT_COMPARABLE = "Values on sampled candidates are not comparable with those of full ranking."
_CANDIDATES = {
    "all-items": "all items",
    "test-items": "anyone's test items",
    "training-items": "items with a training rating",
    "test-ratings": "the user's own test items",
    "given": "the user's test items and those published with the data",
}
_USERS = {"all": "with training ratings", "with-relevant": "with a relevant test rating"}
_FILLS = {
    "random": " They were filled at random.",
    "popularity": " They were filled by popularity.",
}


def describe_split(split: Section, count: int) -> str:
    """A phrase such as `random holdout of 20%`, for `count` splits in all."""
    tested, shown = (
        f"{100 * split.get(key, 0):g}%" for key in ("test_fraction", "history_fraction")
    )
    text = {
        "holdout": f"random holdout of {tested}",
        "kfold": f"{split.get('folds')}-fold cross-validation",
        "user-holdout": f"random holdout of {tested} of each user's ratings",
        "held-out-users": f"{tested} of the users held out, with {shown} of their ratings as input",
        "temporal": f"temporal, the latest {tested} tested",
        "leave-last-out": f"leave-last-out, n = {split.get('n')}",
        "given": f"given, {counted(count, 'pair')} of files",
    }[split["method"]]
    if split.get("history"):
        text += ", with held-out users"
    if split.get("repeats", 1) > 1:
        text += f", repeated {split['repeats']} times"
    if split.get("test_only"):
        text += ", with test-only rows added to each test part"
    return text


def describe_candidates(evaluation: Section) -> str:
    """A phrase such as `all-items (all items, less those rated in training)`."""
    name = evaluation["candidates"]
    if isinstance(name, str):
        return f"{name} ({_CANDIDATES[name]}, less those rated in training)"
    if "file" in name:
        return f"the user's test items and those in {PurePath(name['file']).name}"
    how = "by popularity" if name.get("by") == "popularity" else "uniformly"
    return f"the user's test items and {name['sampled']:,} unrated ones, sampled {how}"


def is_sampled(evaluation: Section) -> bool:
    return evaluation["candidates"] == "given" or not isinstance(evaluation["candidates"], str)


def describe_selection(split: Section, tuning: Section) -> str:
    """The sentence for parameters that were selected on validation data."""
    if not split.get("validation"):
        return "Parameters were selected on validation data, carved from each training part."
    use = "then trained on too" if tuning.get("refit") else "not trained on"
    return f"Parameters were selected on the given validation part, which was {use}."


def describe_protocol(
    config: Section, splits: Sequence[Section], users: int, short_lists: Mapping[str, int]
) -> list[str]:
    """The caption's lines on the split, the candidates, the users and what was left out or added.

    `splits` holds each split's facts, `users` counts those who were evaluated in any split, and
    `short_lists` has each label's count over all splits.
    """
    evaluation = config["evaluation"]
    lines = [
        f"Split: {describe_split(config['split'], len(splits))}; seed {config['seed']}.",
        f"Candidates: {describe_candidates(evaluation)}. Users: {evaluation['users']} "
        f"({users:,} {_USERS[evaluation['users']]}). Gain: {evaluation['gain']}.",
    ]
    if is_sampled(evaluation):
        lines.append(NOT_COMPARABLE)
    if source := evaluation.get("propensities"):
        lines.append(f"Propensities: {_describe_propensities(source)}.")
    if gaps := _describe_gaps(evaluation, splits):
        where = f"Over the {len(splits)} splits" if len(splits) > 1 else "In this split"
        lines.append(f"{where}: {'; '.join(gaps)}.")
    if short := [f"{label} {count:,}" for label, count in short_lists.items() if count]:
        lists = sum(split["users"] for split in splits)
        more = f" and {len(short) - 10} more models" if len(short) > 10 else ""
        fate = _FILLS.get(evaluation.get("fill", "none"), "")
        lines.append(f"Short lists, out of {lists:,}: {', '.join(short[:10])}{more}.{fate}")
    return lines


def _describe_propensities(source: Section | str) -> str:
    if isinstance(source, str):
        return "those published with the data"
    if "file" in source:
        return f"from {PurePath(source['file']).name}"
    return f"from training popularity, gamma = {source['gamma']:g}"


def _describe_gaps(evaluation: Section, splits: Sequence[Section]) -> list[str]:
    cold = (
        "given the most popular items" if evaluation.get("cold_users") == "include" else "skipped"
    )
    phrases = {
        "cold_users": ("cold user", f"without a known rating, {cold}"),
        "unseen_items": ("test item", "unseen in training"),
        "dropped": ("later row", "dropped"),
    }
    counts = {key: sum(split.get(key, 0) for split in splits) for key in phrases}
    return [
        f"{counted(counts[key], noun)} {rest}"
        for key, (noun, rest) in phrases.items()
        if counts[key]
    ]
