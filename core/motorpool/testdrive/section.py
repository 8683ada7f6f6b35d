"""One part of a report, and the wording of figures that several parts share."""

from __future__ import annotations

from collections.abc import Mapping
from math import degrees
from typing import Any, NamedTuple

from motorpool.testdrive.driver import Sample
from motorpool.testdrive.plot import PlotPanel

KMH = 1 / 3.6
"""One km/h, in m/s."""

G = 9.81


class Section(NamedTuple):
    title: str
    results: Mapping[str, Any]
    """A named tuple for each key of `--json`."""
    figures: list[tuple[str, str]]
    """Each result in words, with its name."""
    panels: list[PlotPanel]
    samples: list[Sample]


def seconds(figure: float | None) -> str:
    return "not reached" if figure is None else f"{figure:.1f} s"


def speed(figure: float | None, otherwise: str = "") -> str:
    return otherwise if figure is None else f"{figure / KMH:.0f} km/h ({figure:.1f} m/s)"


def angle(figure: float) -> str:
    return f"{degrees(figure):z.1f} degrees"


_AXES = {
    "time": ("seconds", 1.0),
    "distance": ("metres", 1.0),
    "speed": ("km/h", 1 / KMH),
    "height": ("metres of height", 1.0),
    "climb": ("m/s of climb", 1.0),
    "roll": ("degrees of roll", degrees(1)),
    "hitch_angle": ("degrees at the hitch", degrees(1)),
}


def panel(title: str, samples: list[Sample], across: str, up: str) -> PlotPanel:
    """Plot one column of the samples against another."""
    (x_label, x_scale), (y_label, y_scale) = _AXES[across], _AXES[up]
    points = [(getattr(each, across) * x_scale, getattr(each, up) * y_scale) for each in samples]
    return PlotPanel(title, x_label, y_label, points)
