"""Testing each model on each split."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from recsys_cli.data.splits import Split
from recsys_cli.engine.runner import Outcome, Runner
from recsys_cli.evaluation.audit import Audit
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.experiment.study import Study
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model
from recsys_cli.models.baselines import Average, Popularity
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

    def one_split(
        numbered: tuple[int, Split],
    ) -> Iterator[tuple[int, Evaluator, Audit, Outcome[str]]]:
        number, split = numbered
        evaluator = Evaluator(
            split, config.dataset.threshold, config.evaluation, config.seed, number
        )
        baselines = [m.item_scores(evaluator.feedback) for m in (Popularity(), Average())]
        audit = Audit(
            evaluator, *(evaluator.complete(b.rank(evaluator.task.query)) for b in baselines)
        )
        for outcome in runner.run(models_for(number), evaluator.task):
            yield number, evaluator, audit, outcome

    outcomes = runner.executor.overlap(one_split, study.splits())
    for number, evaluator, audit, outcome in progress(
        outcomes, "Testing", count * len(config.models)
    ):
        label, lists, split = (
            outcome.key,
            evaluator.complete(Lists(*outcome.arrays)),
            evaluator.split,
        )
        measured = evaluator.measure(lists)
        with study.timed("write"):
            if number > len(splits):
                sizes = {
                    "train": len(split.train),
                    "test": len(split.test),
                    "users": len(evaluator.users),
                }
                splits.append({"hash": split.fingerprint, **sizes})
                evaluated[evaluator.users] = True
                recorder.add_split(number, evaluator)
            recorder.add_lists(label, number, evaluator, lists)
            recorder.add_metrics(label, number, evaluator, measured)
            recorder.add_audit(label, number, audit.of(lists))
        work["cached" if outcome.cached else "computed"] += 1
        del evaluator, audit, outcome, lists, split  # Or they would outlive their split.
    log.info(f"Models: {work['computed']:,} computed, {work['cached']:,} from the cache.")
    return {"splits": splits, "users": int(evaluated.sum()), "work": work}
