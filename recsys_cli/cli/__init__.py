"""The `recsys` command. Commands import what they need when they run, so `--help` is quick."""

import os

import click

from recsys_cli.cli import datasets, discovery, experiments, init, recommend, results
from recsys_cli.cli.guard import GuardedGroup


@click.group(cls=GuardedGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="recsys-cli", prog_name="recsys")
def main() -> None:
    """Recommender experiments from one YAML file.

    Start with: recsys init && recsys run demo.yaml
    """
    # Commands use BLAS on one thread, and starting its other threads would only cost time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


for command in (
    experiments.run,
    experiments.grid_search,
    recommend.recommend,
    experiments.reproduce,
    results.compare,
    results.table,
    results.plot,
    results.export,
    results.cache,
    datasets.datasets,
    init.init,
    discovery.models,
    discovery.schema,
):
    main.add_command(command)
