"""Writing figures, each with its data, without replacing anything but earlier figures."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from recsys_cli.results.draft import MANIFEST
from recsys_cli.results.figures.catalogue import charts_of
from recsys_cli.results.figures.chart import WIDTHS, Chart, Picture
from recsys_cli.results.figures.processes import draw_all
from recsys_cli.results.storage import Row, rows_to_csv
from recsys_cli.results.tables.notes import Sources
from recsys_cli.support.digest import file_digest
from recsys_cli.support.errors import InputError, suggest

DPI = 300
HASHES = ".recsys-plots.json"
"""The hash of each file that was written to a folder. A file that still has it may be replaced."""


def plot(
    runs: Sources,
    out: Path,
    figures: Sequence[str] = (),
    models: Sequence[str] = (),
    width: str = "page",
) -> list[Chart]:
    """What `recsys plot` does. Without `figures` or `models`, it takes them all."""
    charts = _choose(list(charts_of(runs, models)), figures)
    _export(draw_all(charts, WIDTHS[width], DPI), out)
    return charts


def _choose(charts: list[Chart], names: Sequence[str]) -> list[Chart]:
    """A name is that of a figure, or else its first words, or a pattern with `*`."""
    known, chosen = [chart.name for chart in charts], set()
    for name in names:
        found = [name] if name in known else [k for k in known if fnmatchcase(f"{k}-", f"{name}-*")]
        if not found:
            raise InputError(f"These results have no figure `{name}`. {suggest(name, known)}")
        chosen.update(found)
    return [chart for chart in charts if chart.name in chosen or not names]


def rows_of(chart: Chart) -> Iterator[Row]:
    """A row for each point that the chart shows."""
    for panel in chart.panels:
        for series in panel.series:
            columns = {"x": map(_one_line, series.x), "y": series.y}
            if series.margin is not None:
                columns |= {"ci_low": series.y - series.margin, "ci_high": series.y + series.margin}
            columns |= series.details
            names = {"condition": panel.condition, "panel": panel.title}
            names |= {
                "series": _one_line(series.name),
                "x_name": panel.x_name,
                "y_name": panel.y_name,
            }
            yield from (names | dict(zip(columns, values)) for values in zip(*columns.values()))


def _one_line(value: Any) -> Any:
    return re.sub("[\n\xa0]", " ", value) if isinstance(value, str) else value


def write_pictures(folder: Path, drawn: list[tuple[Chart, Picture]]) -> None:
    folder.mkdir(exist_ok=True)
    for chart, picture in drawn:
        (folder / f"{chart.name}.pdf").write_bytes(picture.pdf)
        (folder / f"{chart.name}.png").write_bytes(picture.png)


def _export(drawn: list[tuple[Chart, Picture]], out: Path) -> None:
    """Write each figure as PDF, PNG and CSV. If one file may not be replaced, none is."""
    if out.resolve().name == "figures" and (out.resolve().parent / MANIFEST).exists():
        raise InputError(f"{out} is kept for a result folder's own figures. Change --out.")
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".recsys-", dir=out)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot write to {out} ({error.strerror}). Change --out.") from None
    with scratch:
        draft, earlier = Path(scratch.name), _hashes(out)
        write_pictures(draft, drawn)
        for chart, _ in drawn:
            text = rows_to_csv(list(rows_of(chart)))
            (draft / f"{chart.name}.csv").write_text(text, encoding="utf-8", newline="")
        hashes = {path.name: file_digest(path) for path in sorted(draft.iterdir())}
        for name, new in hashes.items():
            target = out / name
            is_ours = target.is_file() and file_digest(target) in (earlier.get(name), new)
            if target.is_symlink() or (os.path.lexists(target) and not is_ours):
                raise InputError(
                    f"{target} was not written by `recsys plot`, or has been edited since. "
                    "Move it, or change --out."
                )
        (draft / HASHES).write_text(json.dumps(earlier | hashes, indent=2), encoding="utf-8")
        for name in (*hashes, HASHES):
            (draft / name).replace(out / name)


def _hashes(out: Path) -> dict[str, str]:
    try:
        return dict(json.loads((out / HASHES).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
