"""The `recsys` command. Commands import what they need when they run, so `--help` is quick."""

import click

from recsys_cli.cli import datasets, discovery, experiments, results
from recsys_cli.cli.guard import GuardedGroup


@click.group(cls=GuardedGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="recsys-cli", prog_name="recsys")
def main() -> None:
    """Recommender experiments from one YAML file.

    Start with: recsys init && recsys run demo.yaml
    """


for command in (
    experiments.run,
    experiments.grid_search,
    experiments.reproduce,
    results.compare,
    results.export,
    results.cache,
    datasets.datasets,
    discovery.init,
    discovery.models,
    discovery.schema,
):
    main.add_command(command)
