"""Time one stage of a run through the public API, so that any release can be timed alike."""

import json
import sys
import tempfile
from statistics import median

import recsys_cli

REPEATS = 5
ENOUGH_SECONDS = 3


def stage_of(config: dict, stage: str) -> dict[str, float]:
    """The median over runs, as their manifests give it. Data is loaded once, as users do."""
    seconds: list[float] = []
    repeats = 1 if stage == "load" else REPEATS
    with tempfile.TemporaryDirectory() as out:
        options = {"out": out, "cache": False, "report": False, "quiet": True}
        recsys_cli.run(config | {"dataset": {"name": "demo"}}, **options)  # It loads the kernels.
        while len(seconds) < repeats and sum(seconds) < ENOUGH_SECONDS:
            table = recsys_cli.run(config, **options)
            seconds.append(recsys_cli.load_results(out).manifest["timings"][stage])
    check = table.value[table.metric == table.metric[0]].mean()
    return {"seconds": median(seconds), "check": check}


if __name__ == "__main__":
    print(json.dumps(stage_of(json.loads(sys.argv[1]), sys.argv[2])))
