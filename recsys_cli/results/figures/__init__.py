"""Figures, as PDF and PNG."""

import warnings
from collections.abc import Iterator

import matplotlib as mpl

from recsys_cli.results.figures import accuracy, bias, sweeps
from recsys_cli.results.figures.style import STYLE, Plot
from recsys_cli.results.folder import Results
from recsys_cli.results.tables import ON_TEST


def draw_all(results: Results) -> Iterator[Plot]:
    """Save every figure that the results allow into their `figures` folder."""
    folder = results.folder / "figures"
    folder.mkdir(exist_ok=True)
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout")
        for module in (accuracy, sweeps, bias):
            for plot in module.plots(results):
                plot.figure.savefig(folder / f"{plot.name}.png", dpi=150)
                plot.figure.set_layout_engine("none")
                plot.figure.savefig(
                    folder / f"{plot.name}.pdf", dpi=200, metadata={"CreationDate": None}
                )
                tuned = results.selected_on_test and module is accuracy
                yield plot._replace(caption=f"{plot.caption} {ON_TEST}") if tuned else plot
