"""Testing each model on each split."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from recsys_cli.data.splits import Split
from recsys_cli.engine.runner import Outcome, Runner
from recsys_cli.evaluation.audit import Audit
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.experiment.study import Study
from recsys_cli.kernels.ranking import Lists
from recsys_cli.models.base import Model
from recsys_cli.models.baselines import Average, Popularity
from recsys_cli.results.manifest import Manifest, SplitRecord
from recsys_cli.results.recorder import Recorder
from recsys_cli.support.console import log, progress


def evaluate_models(
    study: Study,
    winners: dict[str, list[Model]],
    runner: Runner,
    recorder: Recorder,
    manifest: Manifest,
) -> None:
    """Record each model's lists and metrics. A label in `winners` has a model for each split."""
    stated = {label: entry.model for label, entry in study.config.models.items()}
    evaluated, work = np.zeros(study.size.users, bool), Counter(computed=0, cached=0)

    def one_split(numbered: tuple[int, Split]) -> Iterator[tuple[Evaluator, Audit, Outcome[str]]]:
        number, split = numbered
        evaluator = study.evaluator(study.tested(split), number)
        baselines = (model.item_scores(evaluator.feedback) for model in (Popularity(), Average()))
        audit = Audit(evaluator, *(baseline.scores for baseline in baselines))
        models = stated | {label: chosen[number - 1] for label, chosen in winners.items()}
        for outcome in runner.run(models, evaluator.task):
            yield evaluator, audit, outcome

    outcomes = runner.executor.overlap(one_split, study.splits())
    for evaluator, audit, outcome in progress(outcomes, "Testing", study.data.count * len(stated)):
        label, number, own = outcome.key, evaluator.number, Lists(*outcome.arrays)
        lists, record = evaluator.complete(own), manifest.models[label]
        record.short_lists += evaluator.short_lists(own)
        record.seconds = round((record.seconds or 0) + outcome.seconds, 4)
        work["cached" if outcome.cached else "computed"] += 1
        measured, groups = evaluator.measure(lists), evaluator.measure_groups(lists)
        with study.timed("write"):
            if number > len(manifest.splits):
                facts = evaluator.facts()
                manifest.splits.append(SplitRecord(hash=evaluator.split.fingerprint, **facts))
                evaluated[evaluator.users] = True
                recorder.add_split(number, evaluator)
            recorder.add_lists(label, number, evaluator, lists)
            recorder.add_metrics(label, number, evaluator, measured)
            recorder.add_groups(label, number, evaluator, groups)
            recorder.add_audit(label, number, audit.of(lists))
        del evaluator, audit, outcome, own, lists  # Or they would outlive their split.
    log.info(f"Models: {work['computed']:,} computed, {work['cached']:,} from the cache.")
    manifest.users, manifest.work = int(evaluated.sum()), dict(work)
