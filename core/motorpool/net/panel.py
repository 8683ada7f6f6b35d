"""What the owner's panel on the web page asks for: POST /panel/NAME, with the owner's token."""

from __future__ import annotations

import asyncio
from typing import Any

import msgspec
from aiohttp import web

from motorpool.engine.depot import Depot
from motorpool.folder.token import owner_link, owner_token
from motorpool.net.control import answer, has_token, reply
from motorpool.net.lobby import refuse_foreign
from motorpool.net.vitals import Vitals
from motorpool.net.web import WebServer

# This port may be public, so it reaches only these operations.
_OPERATIONS = {
    "state": "panel.state",
    "enable": "plugins.enable",
    "disable": "plugins.disable",
    "reload": "plugins.reload",
    "exec": "exec",
}
_REFUSAL_SECONDS = 0.5
_FEED_BATCH = 100


class Panel:
    def __init__(self, server: WebServer, depot: Depot, vitals: Vitals) -> None:
        self._server = server
        self._depot = depot
        self._vitals = vitals
        self._token = owner_token(depot.folder.data)
        depot.engine.inbox.offer("panel.state", self._state, changes=False)
        depot.engine.inbox.offer("panel.link", self._link, changes=False)
        server.app.router.add_post(f"/panel/{{name:{'|'.join(_OPERATIONS)}}}", self._handle)

    async def _handle(self, request: web.Request) -> web.Response:
        refuse_foreign(request, self._depot.engine.settings)
        if not has_token(request, self._token):
            await asyncio.sleep(_REFUSAL_SECONDS)
            return reply(403, error="This owner's link is wrong or old. Run `motorpool panel`.")
        return await answer(self._server, _OPERATIONS[request.match_info["name"]], request)

    def _state(self, after: int = 0) -> dict[str, Any]:
        reading = self._vitals.publish()
        return {
            **msgspec.structs.asdict(reading),
            "timings": [timing._asdict() for timing in reading.timings],
            "run": self._vitals.started_at,
            "trouble": self._vitals.trouble,
            "actions": self._depot.engine.inbox.perform("history", after=after, limit=_FEED_BATCH),
        }

    def _link(self, renew: bool = False) -> str:
        if renew:
            self._token = owner_token(self._depot.folder.data, renew=True)
        return owner_link(self._server.address, self._token)
