"""The panel's routes, each with its permission and its arguments. Nothing else is reachable."""

from __future__ import annotations

from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from motorpool.permissions.rules import RUN_CODE

# Every route needs this, as well as its own.
PANEL = "motorpool.panel"
LIST_PLUGINS = "motorpool.plugins.list"
PROFILE = "motorpool.plugins.profile"
WHY = "motorpool.why"
LIST_VEHICLES = "motorpool.vehicles.list"
MAX_ROWS = 1000

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
_Limit = Annotated[int, msgspec.Meta(ge=1, le=MAX_ROWS)]
_Name = Annotated[str, msgspec.Meta(max_length=200)]
_Time = _Name | float


class PanelRoute(NamedTuple):
    permission: str
    operation: str
    # The shape of its JSON body. None if the body is a file.
    arguments: type[msgspec.Struct] | None
    # Whether the operation is given the `caller`, because its answer depends on who asks.
    personal: bool = False


def _takes(*required: str, **types: Any) -> type[msgspec.Struct]:
    """An argument that is left out or null is left to the operation's default."""
    fields = [
        (name, shape) if name in required else (name, shape | None, None)
        for name, shape in types.items()
    ]
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


_NAME = _takes("name", name=_Name)

ROUTES = {
    "me": PanelRoute(PANEL, "panel.me", _takes(), personal=True),
    "state": PanelRoute(PANEL, "panel.state", _takes(after=_Count), personal=True),
    # Each command has its own permission.
    "exec": PanelRoute(PANEL, "panel.exec", _takes(line=str, words=list[str]), personal=True),
    "plugins": PanelRoute(LIST_PLUGINS, "plugins.list", _takes()),
    "enable": PanelRoute("motorpool.plugins.enable", "plugins.enable", _NAME),
    "disable": PanelRoute("motorpool.plugins.disable", "plugins.disable", _NAME),
    "reload": PanelRoute("motorpool.plugins.reload", "plugins.reload", _NAME),
    "profile": PanelRoute(PROFILE, "plugins.ranking", _takes()),
    "settings": PanelRoute("motorpool.plugins.config", "plugins.settings", _NAME),
    "configure": PanelRoute(
        "motorpool.plugins.config",
        "plugins.configure",
        _takes("name", name=_Name, values=dict[_Name, Any], reset=list[_Name]),
    ),
    "upload": PanelRoute(RUN_CODE, "panel.uploaded", None),
    "catalogue": PanelRoute(LIST_PLUGINS, "plugins.search", _takes(search=_Name)),
    "preview": PanelRoute(
        RUN_CODE,
        "plugins.preview",
        _takes(
            "command",
            "words",
            command=Literal["install", "update", "rollback", "sandbox"],
            words=list[str],
        ),
    ),
    "feed": PanelRoute(WHY, "panel.feed", _takes(after=_Count, before=_Count, limit=_Limit)),
    "history": PanelRoute(
        WHY,
        "panel.history",
        _takes(
            vehicle=_Count,
            player=_Name,
            owner=_Name,
            plugin=_Name,
            action=_Name,
            since=_Time,
            until=_Time,
            before=_Count,
            limit=_Limit,
        ),
    ),
    "players": PanelRoute(
        "motorpool.players.list", "players.list", _takes(search=_Name, limit=_Limit)
    ),
    "servers": PanelRoute("motorpool.players.list", "community.servers", _takes()),
    "player": PanelRoute("motorpool.players.list", "panel.player", _NAME, personal=True),
    "moderation": PanelRoute("motorpool.players.list", "players.moderated", _takes()),
    "vehicles": PanelRoute(LIST_VEHICLES, "vehicles.list", _takes(owner=_Name, limit=_Limit)),
    "lost": PanelRoute(
        "motorpool.vehicles.restore", "vehicles.lost", _takes(owner=_Name, limit=_Limit)
    ),
    "permissions": PanelRoute("motorpool.permissions.list", "permissions.list", _takes()),
    "allowed": PanelRoute(
        "motorpool.permissions.list",
        "permissions.check",
        _takes("player", "node", player=_Name, node=_Name),
    ),
    "backups": PanelRoute("motorpool.backups", "backups.list", _takes()),
    "schedules": PanelRoute("motorpool.schedule.list", "schedules.list", _takes()),
    "audit": PanelRoute(
        "motorpool.audit",
        "audit",
        _takes(since=_Time, until=_Time, who=_Name, limit=_Limit, before=float),
    ),
    "log": PanelRoute("motorpool.log", "panel.log", _takes(after=_Count, limit=_Limit)),
}
