"""The errors that users meet. Each message names the place, the cause and the fix."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike


class MotorpoolError(Exception):
    """A wrong call or a bad input. A refusal by the rules is an `Outcome` instead."""


class FileError(MotorpoolError):
    """A fault in a file, shown as `path:line: problem`."""

    def __init__(self, path: str | PathLike[str], problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path = str(path)
        self.problem = problem
        self.line = line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.problem}"


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a slip for."""
    import difflib

    folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name[:100].casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence to append to an error, with its leading space."""
    match = closest(name, known)
    if match is not None:
        return f' Did you mean "{match}"?'
    return f" {otherwise}" if otherwise else ""
