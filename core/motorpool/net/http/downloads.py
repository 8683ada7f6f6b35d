"""Files that only connected clients can find: a message reveals each one's secret address."""

from __future__ import annotations

import asyncio
import logging
import secrets
import threading
from collections.abc import Callable
from weakref import WeakValueDictionary

from aiohttp import web

from motorpool.common.errors import MotorpoolError
from motorpool.common.side_jobs import on_a_thread
from motorpool.net.http.origin_check import check_origin
from motorpool.net.http.static_files import Download
from motorpool.server_dir.settings import Settings

log = logging.getLogger("motorpool.net")

ROUTE = "/download/{token}"
_TOKEN_BYTES = 18


class Published:
    """One file. It is served for as long as something holds this object, and no longer."""

    def __init__(self, content: bytes | Callable[[], bytes], content_type: str) -> None:
        self.token = secrets.token_urlsafe(_TOKEN_BYTES)
        # Relative, so that it works behind a proxy that serves the page under a path.
        self.url = ROUTE.format(token=self.token).lstrip("/")
        self._content, self._content_type = content, content_type
        self._download: asyncio.Future[Download | None] | None = None

    async def response_to(self, request: web.Request) -> web.Response:
        if self._download is None:
            self._download = asyncio.wrap_future(on_a_thread("download", self._make))
        # Shielded, because others may wait for what a client that hangs up has started.
        if (download := await asyncio.shield(self._download)) is None:
            raise web.HTTPServiceUnavailable(text="The server couldn't make it. Its log says why.")
        return await download.response_to(request)

    def _make(self) -> Download | None:
        try:
            body = self._content if isinstance(self._content, bytes) else self._content()
        except MotorpoolError as error:
            log.warning("%s", error)
            return None
        return Download(body, self._content_type)


class Downloads:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._published: WeakValueDictionary[str, Published] = WeakValueDictionary()
        self._lock = threading.Lock()

    def publish(
        self, content: bytes | Callable[[], bytes], content_type: str = "application/octet-stream"
    ) -> Published:
        """From any thread. A function is called once, on a worker, when a client first asks."""
        published = Published(content, content_type)
        with self._lock:
            self._published[published.token] = published
        return published

    async def handle(self, request: web.Request) -> web.Response:
        check_origin(request, self._settings)
        with self._lock:
            published = self._published.get(request.match_info["token"])
        if published is None:
            raise web.HTTPNotFound(text="There is no such download. Connect again for its address.")
        return await published.response_to(request)
