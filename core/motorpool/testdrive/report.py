"""Runs the tests that apply to a kind, and turns what happened into figures, a CSV and a plot."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from motorpool.assets.kind import Kind
from motorpool.common import validation
from motorpool.common.errors import MotorpoolError
from motorpool.common.files import replace_file
from motorpool.engine.engine import Engine
from motorpool.server_dir.files import Folder
from motorpool.sim.specs import drives_wheels, is_trailer
from motorpool.testdrive.driver import Sample
from motorpool.testdrive.flight import fly
from motorpool.testdrive.ground import proving_ground
from motorpool.testdrive.hover import hover
from motorpool.testdrive.plot import draw
from motorpool.testdrive.road import drive_on_road
from motorpool.testdrive.section import Section
from motorpool.testdrive.towing import tow
from motorpool.testdrive.water import sail

_ROAD_COLUMNS = Sample._fields[: Sample._fields.index("height")]


@dataclass(frozen=True)
class DriveReport:
    kind: Kind
    sections: list[Section]

    def save(self, folder: Path) -> tuple[Path, Path]:
        """Write the CSV and the plot."""
        stem = re.sub(r"[^\w-]", "_", self.kind.name)[:60]
        table, plot = folder / f"{stem}.csv", folder / f"{stem}.svg"
        columns = _ROAD_COLUMNS if self._is_road_only else Sample._fields
        writer = csv.writer(text := io.StringIO())
        writer.writerow(columns)
        for section in self.sections:
            rows = (sample[: len(columns)] for sample in section.samples)
            writer.writerows([test, *(f"{n:z.6g}" for n in rest)] for test, *rest in rows)
        replace_file(table, text.getvalue().encode())
        panels = [panel for section in self.sections for panel in section.panels]
        replace_file(plot, draw(f"Test drive: {self.kind.display_name}", panels).encode())
        return table, plot

    def results(self) -> dict[str, dict[str, Any]]:
        """Each test's figures, in SI units."""
        results = (each for section in self.sections for each in section.results.items())
        return {test: result._asdict() for test, result in results}

    def lines(self) -> Iterator[str]:
        """The figures in words."""
        for section in self.sections:
            if section.figures and not self._is_road_only:
                yield section.title
            yield from (f"  {name:<25} {figure}" for name, figure in section.figures)

    @property
    def _is_road_only(self) -> bool:
        return not (self.kind.hull or self.kind.flies or is_trailer(self.kind))


def drive(folder: Folder, name: str, radius: float, truck: str) -> DriveReport:
    radius = validation.number(radius, "The radius")  # NaN passes the command line's range.
    with proving_ground(folder) as engine:
        kind = engine.manager.catalog.resolve(name).kind
        if kind.model == "rail":
            raise MotorpoolError(f"A {kind.name} runs on rails. Name a kind that steers.")
        return DriveReport(kind, list(_sections(engine, kind, radius, truck)))


def _sections(engine: Engine, kind: Kind, radius: float, truck: str) -> Iterator[Section]:
    if kind.flies and kind.wings:
        yield fly(engine, kind)
    if kind.flies and (kind.rotor or kind.envelope):
        yield hover(engine, kind)
    if kind.hull:
        yield sail(engine, kind)
    if is_trailer(kind):
        yield tow(engine, kind, engine.manager.catalog.resolve(truck).kind, radius)
    if not is_trailer(kind) or drives_wheels(kind):
        yield drive_on_road(engine, kind, radius)
