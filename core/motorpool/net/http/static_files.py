"""Serves the web page from the package."""

from __future__ import annotations

import asyncio
import gzip
import hashlib
from functools import cached_property
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from motorpool.net.http.origin_check import check_origin
from motorpool.server_dir.settings import Settings

PAGE_FILES = Path(__file__).parents[1] / "static"
# Not from `mimetypes`: a Windows registry can call scripts plain text, and modules then don't run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_COMPRESSION = 6
_POLICY = (
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With these the browser refuses to turn any string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
PAGE_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class Download:
    """Bytes that never change. A browser may keep them, and gets them compressed if it can."""

    def __init__(self, body: bytes, content_type: str) -> None:
        self._body = body
        self._headers = {
            **PAGE_HEADERS,
            "Content-Type": content_type,
            "ETag": f'"{hashlib.sha256(body).hexdigest()[:32]}"',
            "Vary": "Accept-Encoding",
        }

    @cached_property
    def _compressed(self) -> bytes:
        return gzip.compress(self._body, _COMPRESSION)

    async def response_to(self, request: web.Request) -> web.Response:
        if self._headers["ETag"] in request.headers.get("If-None-Match", ""):
            return web.Response(status=304, headers=self._headers)
        if "gzip" not in request.headers.get("Accept-Encoding", ""):
            return web.Response(body=self._body, headers=self._headers)
        # Off the web thread, which carries every player's frames.
        body = await asyncio.to_thread(lambda: self._compressed)
        return web.Response(body=body, headers={**self._headers, "Content-Encoding": "gzip"})


def serve_page(app: web.Application, settings: Settings, front: Handler | None = None) -> None:
    """Add a route for each of the page's files, so that no request is ever used as a path.

    `front` answers at "/" in place of the game.
    """
    for file in sorted(PAGE_FILES.rglob("*")):
        if file.suffix in _TYPES and not file.name.startswith("."):
            name = file.relative_to(PAGE_FILES).as_posix()
            route = "/" if name == "index.html" else f"/static/{name}"
            download = Download(file.read_bytes(), f"{_TYPES[file.suffix]}; charset=utf-8")
            app.router.add_get(
                route, front if front and route == "/" else _sender(download, settings)
            )


def _sender(download: Download, settings: Settings) -> Handler:
    async def send(request: web.Request) -> web.Response:
        # The socket would refuse too, but a browser hides that reason from the page.
        check_origin(request, settings)
        return await download.response_to(request)

    return send
