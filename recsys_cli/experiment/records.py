"""What a result folder says of its own making: the manifest, and best.yaml."""

import platform
from importlib.metadata import version
from typing import Any

import yaml

from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.experiment.study import Study
from recsys_cli.results.folder import FRAME_FILE
from recsys_cli.results.manifest import ConfigRecord, DataRecord, Manifest, ModelRecord
from recsys_cli.support.digest import code_version

LIBRARIES = ("numpy", "numba", "scipy", "pandas", "pyarrow")


def manifest_for(study: Study) -> Manifest:
    """All that is known before any model runs."""
    config, data = study.config, study.data
    record = ConfigRecord(**config.resolved())
    if data.as_read:
        record.dataset = {"path": FRAME_FILE} | data.as_read.dataset
        record.split = data.as_read.split
    files = [path.name for path in (config.dataset.path, *config.split.train[:1]) if path]
    title = CATALOGUE[name].title if (name := config.dataset.name) else [*files, "a DataFrame"][0]
    sampled = any(
        entry.method != "grid" and study.searches(entry) for entry in config.models.values()
    )
    libraries = {name: version(name) for name in (*LIBRARIES, *(["optuna"] if sampled else []))}
    return Manifest(
        command=study.command,
        config=record,
        data=DataRecord(
            title=title,
            size=data.describe(),
            hash=data.fingerprint,
            read_as=data.report.read_as,
            rows=data.report.rows,
            ratings=study.size.ratings,
            users=study.size.users,
            items=study.size.items,
        ),
        versions={
            "recsys": f"{version('recsys-cli')}+{code_version()[:10]}",
            "python": platform.python_version(),
            **libraries,
        },
        selected_on=config.tuning.selected_on,
        models={
            label: ModelRecord(
                kind=entry.model.family_name or entry.model.name,
                symbols=entry.model.symbols,
                smoothing=list(entry.model.smoothing_parameters),
                untuned=entry.grid is not None and not study.searches(entry),
            )
            for label, entry in config.models.items()
        },
        directions={m: config.evaluation.direction(m) for m in config.evaluation.metrics},
        skipped=study.skipped,
    )


def extra_files(manifest: Manifest) -> dict[str, str]:
    return {"best.yaml": _best_config(manifest)} if manifest.command == "grid-search" else {}


def _best_config(manifest: Manifest) -> str:
    """A config with each search's winner, which remembers where that was selected."""
    config, grids = manifest.config.model_dump(), manifest.grids
    config["name"] = f"{config['name'][:90]}-best"
    config["models"] |= {label: grid.settings for label, grid in grids.items()}
    comment, selected_on = "# No model had a grid.\n", manifest.selected_on
    if grids:
        metric = config["tuning"]["metric"]
        comment = f"# Each search's winner by {metric}, selected on {selected_on} data.\n"
    if any(set(grid.winners) != {grid.best} for grid in grids.values()):
        selected_on = "test"
        comment += (
            "# The splits chose differently, and this is the choice of most. It has seen their\n"
            "# test rows, so use it to recommend, and report the values of the search itself.\n"
        )
    config["tuning"] = {"selected_on": selected_on, "refit": config["tuning"].get("refit", False)}
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 100}
    return comment + yaml.dump(config, Dumper=_Dumper, default_flow_style=None, **options)


class _Dumper(yaml.SafeDumper):
    """Quotes text that YAML 1.2 would read as a number, such as `1e3`."""


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    quoted = text[:1] in "+-.0123456789" or text.lower() in ("true", "false", "null")
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, "'" if quoted else None)


_Dumper.add_representer(str, _text)
