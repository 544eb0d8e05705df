"""Testing each model on each split."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from recsys_cli.data.splits import Split
from recsys_cli.engine.runner import Outcome, Runner
from recsys_cli.evaluation.audit import Audit
from recsys_cli.evaluation.judge import Judge
from recsys_cli.experiment.study import Study
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model
from recsys_cli.models.baselines import Average, Popularity
from recsys_cli.models.training import Request
from recsys_cli.results.recorder import Recorder
from recsys_cli.support.console import log, progress


def evaluate_models(
    study: Study, models_for: Callable[[int], dict[str, Model]], runner: Runner, recorder: Recorder
) -> dict[str, Any]:
    """Record everything about `models_for(split)` on each split. Returns facts for the manifest."""
    config, count = study.config, study.data.count
    splits: list[dict[str, Any]] = []
    evaluated = np.zeros(study.size.users, bool)
    work = {"computed": 0, "cached": 0}

    def one_split(numbered: tuple[int, Split]) -> Iterator[tuple[int, Judge, Audit, Outcome[str]]]:
        number, split = numbered
        judge = Judge(split, config.dataset.threshold, config.evaluation)
        request = Request(judge.users, judge.candidates, judge.depth, number)
        audit = Audit(judge, *(m.lists(judge.feedback, request) for m in (Popularity(), Average())))
        for outcome in runner.run(models_for(number), judge, number):
            yield number, judge, audit, outcome

    outcomes = runner.executor.overlap(one_split, study.splits())
    for number, judge, audit, outcome in progress(outcomes, "Testing", count * len(config.models)):
        label, lists, split = outcome.key, Lists(*outcome.arrays), judge.split
        measured = judge.measure(lists)
        with study.timed("write"):
            if number > len(splits):
                sizes = {
                    "train": len(split.train),
                    "test": len(split.test),
                    "users": len(judge.users),
                }
                splits.append({"hash": split.fingerprint, **sizes})
                evaluated[judge.users] = True
                recorder.add_split(number, judge)
            recorder.add_lists(label, number, judge, lists)
            recorder.add_metrics(label, number, judge, measured)
            recorder.add_audit(label, number, audit.of(lists))
        work["cached" if outcome.cached else "computed"] += 1
        del judge, audit, outcome, lists, split  # Or they would outlive their split.
    log.info(f"Models: {work['computed']:,} computed, {work['cached']:,} from the cache.")
    return {"splits": splits, "users": int(evaluated.sum()), "work": work}
