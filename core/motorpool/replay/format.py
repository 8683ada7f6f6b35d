"""Formats a replay's report as text and as JSON."""

from __future__ import annotations

from typing import Any

from msgspec import json, to_builtins

from motorpool.common.text import printable
from motorpool.history.format import listed
from motorpool.replay.action_diff import Difference
from motorpool.replay.blame import Blame
from motorpool.replay.run import ReplayReport

_SHOWN = 10


def report_row(report: ReplayReport) -> dict[str, Any]:
    return {
        "identical": report.identical,
        "first_tick": report.first_tick,
        "ticks": report.ticks,
        "changed_outcomes": report.changed_outcomes,
        "differences": json.decode(json.encode(report.differences)),
        "sim_version": report.sim_version,
        "sim_changed": report.sim_changed,
        "notes": report.notes,
    }


def replay_text(report: ReplayReport, seconds: float) -> str:
    played = report.ticks / report.tick_hz
    extent = f"{report.ticks:,} ticks ({played:,.1f} s) at {played / seconds:,.0f} times real time"
    if report.identical:
        return _text([f"Identical, bit for bit: {extent}.", *report.notes])
    first, *later = report.differences
    # Nothing shows who moved the world, so those plugins are only suspects.
    verb = "may be the cause" if first.what in ("motion", "world") else "answered differently"
    who = f": {' or '.join(first.plugins)} {verb}" if first.plugins else ""
    if report.sim_changed:
        # A plugin that meets other motion answers otherwise, through no fault of its own.
        who = ": the sim has changed, which may be the cause"
    lines = [f"The replay diverges at tick {first.tick}{who}.", *_in_full(first)]
    if later:
        lines += ["After that:", *_some([f"tick {each.tick}  {each.text}" for each in later])]
    if first.plugins and not report.sim_changed:
        lines.append("To replay alike, a plugin must use ctx.now, ctx.random and ctx.background.")
    return _text([*lines, f"Played {extent}.", *report.notes])


def what_if_text(report: ReplayReport) -> str:
    if report.identical:
        same = f"Identical: the outcomes of {report.ticks:,} ticks, and the final state."
        return _text([same, *report.notes])
    outcomes = [each for each in report.differences if each.what == "action"]
    final = [each.text for each in report.differences if each.what != "action"]
    lines = ["No outcome changed."]
    if outcomes:
        number = "1 outcome" if len(outcomes) == 1 else f"{report.changed_outcomes:,} outcomes"
        lines = [f"{number} changed. The first is at tick {outcomes[0].tick}:"]
        lines += _in_full(outcomes[0])
    if later := [f"tick {each.tick}  {each.text}" for each in outcomes[1:]]:
        lines += ["After that:", *_some(later, report.changed_outcomes - 1)]
    lines += ["The final state differs:", *_some(final)] if final else ["It ends the same."]
    return _text([*lines, *report.notes])


def blame_row(vehicle: int, blame: Blame) -> dict[str, Any]:
    return {
        "vehicle": vehicle,
        "fate": blame.fate,
        "tried": blame.tried,
        "plugins": [verdict.plugin for verdict in blame.verdicts],
        "without": to_builtins(blame.verdicts),
        "notes": blame.notes,
    }


def blame_text(vehicle: int, blame: Blame) -> str:
    fate = {name: value for name, value in blame.fate.items() if value is not None}
    lines = [f"Vehicle {vehicle} ends with {listed(fate)}."]
    if blame.verdicts:
        lines.append(f"Of {blame.tried} plugins, these decide that:")
        lines += [f"    without {verdict.plugin}: {verdict.text}" for verdict in blame.verdicts]
    else:
        lines.append(f"Leaving out any one of the {blame.tried} plugins changes none of that.")
    return _text([*lines, *blame.notes])


def _in_full(difference: Difference) -> list[str]:
    if difference.what != "action":
        return [f"    {difference.text}"]
    lines = []
    for label, told in (("recorded", difference.recorded), ("replayed", difference.replayed)):
        head, *details = told or ["not asked for"]
        lines += [f"    {label}: {head}", *(f"        {line}" for line in details)]
    return lines


def _some(lines: list[str], total: int = 0) -> list[str]:
    more = max(total, len(lines)) - _SHOWN
    rest = [f"and {more:,} more; --json lists them"] if more > 0 else []
    return [f"    {line}" for line in (*lines[:_SHOWN], *rest)]


def _text(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))
