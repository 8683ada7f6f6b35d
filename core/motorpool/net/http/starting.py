"""What the game's port answers while a first start compiles the simulation."""

from __future__ import annotations

from aiohttp import web
from aiohttp.typedefs import Handler

from motorpool.net.http.origin_check import check_origin
from motorpool.net.http.static_files import PAGE_FILES, PAGE_HEADERS, serve_page
from motorpool.protocol import frames
from motorpool.protocol.codes import STARTING
from motorpool.server_dir.settings import Settings
from motorpool.sim.compile.loader import Progress

_UNAVAILABLE = 503
_HEADERS = {**PAGE_HEADERS, "Cache-Control": "no-store", "Retry-After": "5"}
_CLOSE_SECONDS = 1.0


def starting_app(settings: Settings, progress: Progress) -> web.Application:
    """Only the page's files get a 200, which a script might take to mean that the server is up."""
    html = (PAGE_FILES / "starting" / "index.html").read_text("utf-8")

    async def page(request: web.Request) -> web.Response:
        check_origin(request, settings)
        return web.Response(
            status=_UNAVAILABLE, text=html, content_type="text/html", headers=_HEADERS
        )

    async def health(_: web.Request) -> web.Response:
        begun, parts = progress.parts
        state = {"step": progress.step, "begun": begun, "parts": parts}
        body = {"status": "starting", "compile": {**state, "seconds": round(progress.seconds)}}
        return web.json_response(body, status=_UNAVAILABLE, headers=_HEADERS)

    async def play(request: web.Request) -> web.WebSocketResponse:
        check_origin(request, settings)
        socket = web.WebSocketResponse(
            timeout=_CLOSE_SECONDS, max_msg_size=frames.MAX_CLIENT_FRAME + 1, compress=False
        )
        await socket.prepare(request)
        # Every page that was ever released tries again after a `bye` with `stopping`.
        bye = frames.message("bye", code=STARTING.code, reason=STARTING.text, stopping=True)
        await socket.send_bytes(bye)
        await socket.close()
        return socket

    async def anything_else(_: web.Request) -> web.Response:
        return web.Response(status=_UNAVAILABLE, text=STARTING.text, headers=_HEADERS)

    app = web.Application(middlewares=[_one_request_a_socket])
    app.router.add_get("/healthz", health)
    app.router.add_get(frames.PATH, play)
    serve_page(app, settings, page)
    app.router.add_route("*", "/{path:.*}", anything_else)
    return app


@web.middleware
async def _one_request_a_socket(request: web.Request, handler: Handler) -> web.StreamResponse:
    """A socket that stayed open would never reach the app that takes over the port."""
    try:
        response = await handler(request)
    except web.HTTPException as refusal:
        refusal.force_close()
        raise
    response.force_close()
    return response
