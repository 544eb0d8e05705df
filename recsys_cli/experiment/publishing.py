"""From recorded tables to a finished result folder."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import yaml

from recsys_cli.experiment.study import FRAME_FILE, Study
from recsys_cli.results.draft import MANIFEST, Draft, locked
from recsys_cli.results.folder import Results
from recsys_cli.results.recorder import Recorder
from recsys_cli.results.summary import summarise
from recsys_cli.support.errors import InputError

USUAL_FILES = [
    *(f"{name}.csv" for name in ("metrics", "per_split", "significance", "audit")),
    *(f"{name}.parquet" for name in ("per_user", "recommendations", "users", "items")),
    *("metrics.md", "metrics.tex", MANIFEST),
]


def earlier_models(folder: Path, manifest: dict[str, Any]) -> tuple[Results, list[str]] | None:
    """The models in `folder` that a run of only some models must keep."""
    if not (folder / MANIFEST).exists():
        return None
    earlier = Results(folder)
    labels = [label for label in earlier.labels if label not in manifest["config"]["models"]]

    def terms(of: dict[str, Any]) -> dict[str, Any]:
        keys = ["seed", "split", "evaluation"] + ["tuning"] * (of["command"] == "grid-search")
        basis = {"command": of["command"], "data": of["data"]["hash"]}
        basis["threshold"] = of["config"]["dataset"]["threshold"]
        cuts = {"splits": of["splits"]} if "splits" in of else {}  # Known once they have run.
        return basis | {key: of["config"][key] for key in keys} | cuts

    theirs = terms(earlier.manifest)
    for key, value in terms(manifest).items():
        if labels and theirs.get(key) != value:
            raise InputError(
                f"--only would discard the results of {', '.join(labels)} in {folder}, whose "
                f"`{key}` differs from this run's. Run all models, or choose another --out."
            )
    return (earlier, labels) if labels else None


def publish(
    study: Study,
    manifest: dict[str, Any],
    draft: Draft,
    recorder: Recorder,
    keep_among: list[str] | None,
    report: bool,
) -> Results:
    """`keep_among` is the order of all labels, if the folder's other models are to stay."""
    with locked(draft.folder):
        with study.timed("write"):
            if keep_among and (kept := earlier_models(draft.folder, manifest)):
                recorder.carry_over(*kept)
                _merge(manifest, kept[0].manifest, kept[1], keep_among)
            recorder.finish(list(manifest["config"]["models"]))
            if study.frame is not None:
                pq.write_table(study.frame.to_table(), draft.path / FRAME_FILE)
            if manifest["command"] == "grid-search":
                (draft.path / "best.yaml").write_text(_best_config(manifest), encoding="utf-8")
            draft.write_manifest(manifest)
            results = Results(draft.path)
            summarise(results)
        if report:
            with study.timed("report"):
                from recsys_cli.results.report import write_report

                write_report(results)
        draft.commit(manifest | {"timings": {k: round(v, 4) for k, v in study.timings.items()}})
        published = Results(draft.folder)
        # Read under the lock: once it is free, another run may replace what the caller shows.
        _ = published.metrics, published.significance
        return published


def _merge(
    manifest: dict[str, Any], earlier: dict[str, Any], kept: list[str], order: list[str]
) -> None:
    def merged(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
        both = {label: value for label, value in theirs.items() if label in kept} | ours
        return {label: both[label] for label in (*order, *both) if label in both}

    for key in ("models", "reference"):
        manifest["config"][key] = merged(manifest["config"][key], earlier["config"][key])
    if earlier.get("grids"):
        manifest["grids"] = merged(manifest.get("grids", {}), earlier["grids"])
        manifest["selected_on"] = earlier["selected_on"]


class _Dumper(yaml.SafeDumper):
    """Quotes text that YAML 1.2 would read as a number, such as `1e3`."""


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = (
        "'" if text[:1] in "+-.0123456789" or text.lower() in ("true", "false", "null") else None
    )
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def _best_config(manifest: dict[str, Any]) -> str:
    config, grids = dict(manifest["config"]), manifest.get("grids", {})
    config["name"] = f"{config['name'][:90]}-best"
    config["models"] = config["models"] | {label: grid["settings"] for label, grid in grids.items()}
    comment = "# No model had a grid.\n"
    if grids:
        comment = (
            f"# Each grid's point with the best mean {config['tuning']['metric']} over splits, "
            f"selected on {manifest['selected_on']} data.\n"
        )
    if any(set(grid["winners"]) != {grid["best"]} for grid in grids.values()):
        comment += (
            "# The grid search tested each split's own winner. This choice has seen every split,\n"
            "# so use it to deploy, and report the grid search's values.\n"
        )
    del config["tuning"]
    options: dict[str, Any] = {
        "sort_keys": False,
        "allow_unicode": True,
        "default_flow_style": None,
    }
    return comment + yaml.dump(config, Dumper=_Dumper, width=100, **options)
