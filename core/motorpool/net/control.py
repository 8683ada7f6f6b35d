"""The command line's way into a running server: POST /control/OPERATION with JSON arguments."""

from __future__ import annotations

import hmac
import ipaddress
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from motorpool.common.errors import MotorpoolError
from motorpool.folder.door import CONTROL_PATH, LOOPBACK, Door, remove_door, write_door
from motorpool.net.web import WebServer

MAX_REQUEST_BYTES = 128 * 1024 * 1024


@contextmanager
def control_endpoint(server: WebServer, data: Path) -> Iterator[None]:
    """It has a port of its own, which a public address or a proxy for the game never exposes."""
    token = secrets.token_urlsafe(32)

    async def handle(request: web.Request) -> web.Response:
        if not _is_owner(request, token):
            return _reply(403, error="Only the server's owner may do this.")
        try:
            arguments = msgspec.json.decode(await request.read() or b"{}", type=dict[str, Any])
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            return _reply(400, error=f"The arguments must be a JSON object: {error}.")
        try:
            return _reply(200, result=await server.ask(request.match_info["name"], **arguments))
        except MotorpoolError as error:
            return _reply(422, error=str(error))
        except Exception as error:
            return _reply(500, error=f"The server failed with {error!r}. Its log says more.")

    app = web.Application(client_max_size=MAX_REQUEST_BYTES)
    app.router.add_post(CONTROL_PATH + "/{name}", handle)
    write_door(data, Door(server.serve(app, LOOPBACK, 0), token, os.getpid()))
    try:
        yield
    finally:
        remove_door(data)


def _is_owner(request: web.Request, token: str) -> bool:
    given = request.headers.get("Authorization", "").encode(errors="replace")
    is_local = request.remote is not None and ipaddress.ip_address(request.remote).is_loopback
    return is_local and hmac.compare_digest(given, f"Bearer {token}".encode())


def _reply(status: int, **body: Any) -> web.Response:
    encoded = msgspec.json.encode(body)
    return web.Response(status=status, body=encoded, content_type="application/json")
