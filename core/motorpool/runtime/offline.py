"""Operations on a folder whose server is not running."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec

from motorpool.folder.contents import Folder

# These need no world, and so neither numpy nor the folder's lock. Each takes the folder first.
_ON_FILES: dict[str, Callable[..., Any]] = {}
# These pass hooks, so the plugins run for as long as they take.
_WITH_PLUGINS = {"exec", "vehicles.spawn", "vehicles.destroy"}


def perform_offline(folder: Folder, operation: str, arguments: dict[str, Any]) -> Any:
    if operation in _ON_FILES:
        return _as_json(_ON_FILES[operation](folder, **arguments))
    from motorpool.engine.depot import Depot
    from motorpool.recorder.history import History
    from motorpool.runtime.operations import offer_operations

    with Depot(folder.path, run_plugins=False) as depot:
        offer_operations(depot)
        History(depot)
        if operation in _WITH_PLUGINS:
            depot.engine.start()
        return _as_json(depot.engine.inbox.perform(operation, **_as_json(arguments)))


def _as_json(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value))
