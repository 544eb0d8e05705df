"""Whether two runs did the same task, so that their users' values can be paired."""

from typing import Any, NamedTuple

from recsys_cli.config.grid import describe
from recsys_cli.evaluation.captions import describe_candidates, is_sampled
from recsys_cli.results.manifest import Manifest


class Term(NamedTuple):
    value: Any
    shown: str = ""
    """What a message says of it, if not the value."""


def _task(record: Manifest) -> dict[str, Term]:
    config, splits, evaluation = record.config, record.splits, record.config.evaluation
    split = f"{describe(config.split)}, seed {config.seed}"
    terms = {
        "data": Term(record.data.hash, f"{record.data.size}, hash {record.data.hash[:8]}"),
        "dataset.threshold": Term(config.dataset["threshold"]),
        "evaluation.users": Term(evaluation["users"]),
        "evaluation.gain": Term(evaluation["gain"]),
    }
    candidates = evaluation["candidates"]
    terms["evaluation.candidates"] = Term(candidates)
    if is_sampled(evaluation):
        shown = f"{describe_candidates(evaluation)}, seed {config.seed}"
        terms["evaluation.candidates"] = Term([one.candidates for one in splits], shown)
    terms["split"] = Term([one.hash for one in splits], split)
    terms["evaluation.fill"] = Term(evaluation.get("fill", "none"))
    if any(metric.startswith("SNIPS") for metric in record.metrics):
        hashes = [one.propensities for one in splits]
        shown = f"{evaluation['propensities']}, hash {''.join(hashes)[:8]}"
        terms["evaluation.propensities"] = Term(hashes, shown)
    cold = "none is evaluated"
    if evaluation.get("cold_users") == "include" and any(one.cold_users for one in splits):
        cold = "evaluated on the popularity list"
        if record.format_version == 1:
            cold = "evaluated on lists that most models left empty"
    return terms | {"treatment of cold users": Term(cold)}


def _settings(record: Manifest) -> dict[str, Term]:
    """All that the rows of one folder share. The splits are known only once they have run."""
    config = record.config
    terms = {
        "format": Term(record.format_version),
        "command": Term(record.command),
        "data": _task(record)["data"],
        "dataset.threshold": Term(config.dataset["threshold"]),
        "seed": Term(config.seed),
    }
    sections = {"split": config.split, "evaluation": config.evaluation}
    if record.command == "grid-search":
        sections["tuning"] = config.tuning
    terms |= {name: Term(values, describe(values)) for name, values in sections.items()}
    if record.splits:
        hashes = [(one.hash, one.evaluator) for one in record.splits]
        terms["content of splits or of evaluation files"] = Term(hashes, f"hash {hashes[0][1][:8]}")
    return terms


def difference(a: Manifest, b: Manifest, same_folder: bool = False) -> str | None:
    """The first thing that keeps two runs from being compared, or from sharing one folder."""
    ours, theirs = (_settings(one) if same_folder else _task(one) for one in (a, b))
    for name, term in ours.items():
        if name in theirs and term.value != theirs[name].value:
            shown = " against ".join(str(one.shown or one.value) for one in (term, theirs[name]))
            if a.format_version != b.format_version:
                shown += "; an earlier release made one of them"
            return f"{name} differs ({shown})"
    return None
