"""A BMW 320i, built from its physical figures, against the CommonRoad vehicle models."""

import csv
import re
from pathlib import Path

import pytest

from support.corpus import SHARED
from support.rigs import Car, kind_of

BMW = kind_of(Path(__file__).with_name("bmw_320i.toml").read_text())
TABLE = SHARED / "reference" / "commonroad_cornering.csv"
DOCS = Path(__file__).parents[3] / "docs" / "dynamics.md"

needs_table = pytest.mark.skipif(not TABLE.exists(), reason="../shared/reference is not here")


def rows():
    lines = TABLE.read_text().splitlines() if TABLE.exists() else []
    return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(lines)]


def cornering(speed, steer):
    return Car(BMW, speed=speed).cruise(15, speed, steer / BMW.axles[0].steer_max)


@needs_table
@pytest.mark.parametrize("row", rows(), ids=lambda row: f"{row['speed_mps']}-{row['steer_rad']}")
def test_steady_cornering_matches_both_models(row):
    car = cornering(row["speed_mps"], row["steer_rad"])
    assert car.speed == pytest.approx(row["speed_mps"], rel=1e-3)
    assert car.yaw_rate == pytest.approx(row["st_yaw_rate"], rel=0.02)
    assert car.yaw_rate == pytest.approx(row["mb_yaw_rate"], rel=0.05)
    assert car.dynamics.speed_angle == pytest.approx(row["mb_sideslip"], abs=0.004)
    assert car.roll == pytest.approx(row["mb_roll_rad"], rel=0.2)


@pytest.mark.parametrize(("speed", "steer"), [(10, 0.08), (20, 0.02), (30, -0.01)])
def test_it_steers_neutrally(speed, steer):
    wheelbase = BMW.axles[0].offset - BMW.axles[1].offset
    assert cornering(speed, steer).yaw_rate == pytest.approx(speed * steer / wheelbase, rel=0.02)


def test_the_table_in_the_docs_is_what_it_does():
    page = DOCS.read_text(encoding="utf-8").replace("\N{MINUS SIGN}", "-")
    table = [line.split("|") for line in page.splitlines() if re.match(r"\| \d+ \|", line)]
    assert len(table) == 12
    for cells in table:
        speed, steer, *shown = (float(cells[column]) for column in (1, 2, 3, 6, 8))
        car = cornering(speed, steer)
        assert [car.yaw_rate, car.dynamics.speed_angle, car.roll] == pytest.approx(shown, abs=1e-4)
