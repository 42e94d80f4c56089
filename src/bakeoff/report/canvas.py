"""What all plots share. They use no pyplot, so a notebook's own figures are left alone."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREY, PALE, INK = "#1f63b5", "#d9730d", "#8a93a0", "#cfe0f5", "#1c2430"
SERIES = [BLUE, ORANGE, "#2a9d6f", "#b0458f", "#7a5cc4", "#8c6d31", "#17a2b8", "#c0392b"]
WIDTH = 5.0
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a label is a dollar
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}


def short(text: str, most: int = 24) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def axes(height: float = 3.5, labels: list[str] | None = None, bottom: float = 0.55) -> Axes:
    """Margins by rule, in inches: measuring the text would draw each plot twice."""
    left = 0.7 if labels is None else 0.4 + 0.076 * max(map(len, labels))
    figure = Figure(figsize=(WIDTH, height))
    box = (left / WIDTH, bottom / height, 1 - (left + 0.2) / WIDTH, 1 - (bottom + 0.12) / height)
    return figure.add_axes(box)


def blank(message: str) -> Axes:
    ax = axes(1.2)
    ax.set_axis_off()
    ax.text(0.45, 0.5, message, ha="center", color=GREY)
    return ax


def png(draw: Callable[[], Axes]) -> bytes:
    # The font lacks some scripts; the page repeats every label as text.
    with mpl.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure, buffer = draw().get_figure(root=True), io.BytesIO()
        assert figure is not None
        figure.savefig(buffer, format="png", dpi=140, pil_kwargs={"compress_level": 3})
    return buffer.getvalue()
