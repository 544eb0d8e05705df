"""`init`."""

from pathlib import Path

import click

from recsys_cli.cli.datasets import dataset_options, dataset_with
from recsys_cli.config.library import shipped_configs
from recsys_cli.support.errors import InputError, suggest


@click.command(epilog=f"Configs: {', '.join(shipped_configs())}")
@click.argument("name", required=False)
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    metavar="FILE",
    help="Write a config for this ratings file.",
)
@dataset_options
def init(name: str | None, data: Path | None, overrides: tuple[str, ...]) -> None:
    """Write a shipped config (default: demo), or one for your own data, to NAME.yaml."""
    if data:
        from recsys_cli.cli.starter import config_for

        name = (name or data.name.partition(".")[0] or "own-data").removesuffix(".yaml")
        target = Path(f"{name}.yaml")
        with dataset_with("path", str(data), overrides) as dataset:
            content = config_for(dataset, data, target).encode()
    elif overrides:
        raise InputError("--set says how to read a file, so it needs --data FILE.")
    else:
        configs, name = shipped_configs(), (name or "demo").removesuffix(".yaml")
        if name not in configs:
            hint = suggest(name, configs)
            raise InputError(f"No config is called `{name}`. {hint} For a file, use --data.")
        target, content = Path(f"{name}.yaml"), configs[name].read_bytes()
    if target.exists() and target.read_bytes() != content:
        raise InputError(f"{target} exists already. Move it away to get a fresh one.")
    target.write_bytes(content)
    tuning = f", or to tune the models: recsys grid-search {target}" if data else ""
    click.echo(f"Wrote {target}. Next: recsys run {target}{tuning}", err=True)
