"""`models` and `schema`."""

import json

import click

from recsys_cli.cli.experiments import plugin_option


@click.command()
@plugin_option
def models(plugins: tuple[str, ...]) -> None:
    """List the models, with their parameters, defaults and search spaces."""
    from recsys_cli.models.registry import registry

    for name, model in registry(plugins).items():
        schema = model.model_json_schema()
        click.echo(f"{name}: {schema.get('description', '').partition(chr(10))[0]}")
        for key, field in schema["properties"].items():
            default = (
                json.dumps(field["default"]).strip('"') if "default" in field else "(required)"
            )
            choices = f" One of: {', '.join(map(str, field['enum']))}." if "enum" in field else ""
            click.echo(
                f"  {f'{key} = {default}':<24}  {field.get('description', '')}{choices}".rstrip()
            )
        for key, values in model.search_space.items():
            free = " (free: each trial tries all)" if key in model.free_parameters else ""
            click.echo(f"  auto {key}: {json.dumps(values).replace(chr(34), '')}{free}")
        click.echo()


@click.command()
@plugin_option
def schema(plugins: tuple[str, ...]) -> None:
    """Print the JSON Schema of a config, for editors."""
    from recsys_cli.config.schema import json_schema
    from recsys_cli.models.registry import registry

    click.echo(json.dumps(json_schema(registry(plugins)), indent=2))
