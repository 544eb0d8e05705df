"""A chart as PNG and PDF, in a look that does not depend on the user's matplotlib settings."""

import io
import warnings
from typing import Any

from matplotlib import style

from recsys_cli.results.figures.chart import Chart, Picture
from recsys_cli.results.figures.layout import compose
from recsys_cli.results.figures.text import FONTS, LARGER, SIZE

STYLE: Any = {
    "font.family": FONTS,
    "text.hinting": "no_hinting",  # Text is then as wide in a PNG as it was measured.
    "mathtext.fontset": "stix",
    "font.size": SIZE * LARGER,
    "axes.titley": 1,  # A fixed place, which matplotlib then need not compute.
    "xtick.labelsize": SIZE,
    "ytick.labelsize": SIZE,
    "legend.fontsize": SIZE,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.25,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "lines.markersize": 3,
    "hatch.linewidth": 0.5,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "ps.fonttype": 42,  # Without this, a PDF embeds its font again for each 256 characters.
}


def draw(chart: Chart, width: float, dpi: int) -> Picture:
    """The same chart and width in inches always give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = compose(chart, width, dpi)
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 1})
        figure.savefig(pdf, format="pdf", dpi=300, metadata={"CreationDate": None})
    return Picture(png.getvalue(), pdf.getvalue())
