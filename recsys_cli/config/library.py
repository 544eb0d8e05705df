"""The configs that come with recsys."""

from pathlib import Path


def shipped_configs() -> dict[str, Path]:
    """A wheel carries them beside this file; a clone has them at its top."""
    here = Path(__file__).parent
    folder = here / "shipped" if (here / "shipped").is_dir() else here.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
