"""Such as players' keys. They are saved with the world, and the engine never sees them."""

from __future__ import annotations


class Secrets(dict[str, str]):
    def __init__(self, saved: dict[str, str]) -> None:
        super().__init__(saved)
        self.unsaved: dict[str, str | None] = {}

    def set(self, name: str, value: str | None) -> None:
        """Change one, for the next save. None removes it."""
        self.unsaved[name] = value
        self.take_in(name, value)

    def take_in(self, name: str, value: str | None) -> None:
        """Follow a change that is saved already."""
        self.pop(name, None)
        if value is not None:
            self[name] = value

    def take_changes(self) -> dict[str, str | None]:
        changes, self.unsaved = self.unsaved, {}
        return changes
