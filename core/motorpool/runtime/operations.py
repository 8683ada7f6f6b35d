"""What the command line can ask of a world, whether it is running or opened for one command."""

from __future__ import annotations

from motorpool.engine.depot import Depot
from motorpool.engine.owner import OwnerOperations
from motorpool.net.keys import Keys


def offer_operations(depot: Depot) -> None:
    OwnerOperations(depot.engine)
    depot.engine.inbox.offer("save", depot.save, changes=False)
    Keys(depot).offer_command()
