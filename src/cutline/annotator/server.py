"""Put the annotator's routes and page behind the guard, and serve them on loopback."""

import contextlib
import ctypes
import mimetypes
import platform
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from cutline.annotator.folder import Folder
from cutline.annotator.store import ConflictError
from cutline.annotator.web import file_routes, folder_routes, image_routes, teaching_routes, visits
from cutline.annotator.web.context import Context
from cutline.annotator.web.guard import guard
from cutline.core.errors import CutlineError

_PAGE = Path(__file__).with_name("page")
_M_ARENA_MAX = -8


def create_app(folder: Folder, token: str, visit: visits.Visit | None = None) -> FastAPI:
    """The folder's images are the only files that can be asked for."""
    # Windows may have .js registered as text, and browsers then refuse the modules.
    mimetypes.add_type("text/javascript", ".js")
    app = FastAPI(openapi_url=None)
    app.state.context = context = Context(folder, visit or visits.Visit())
    app.middleware("http")(guard(token, context.visit.key))
    for failure in (CutlineError, OSError, MemoryError, RequestValidationError):
        app.add_exception_handler(failure, _explain)
    for routes in (folder_routes, image_routes, file_routes, teaching_routes):
        app.include_router(routes.router, prefix=f"/{token}/api")
    app.mount(f"/{token}", StaticFiles(directory=_PAGE, html=True))
    return app


def serve(folder: Folder, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted; `announce` gets the page's address."""
    _share_one_heap()
    server, listener, address = start(folder, port)
    announce(address)
    server.run([listener])


def _share_one_heap() -> None:
    """glibc gives each request's thread a heap of its own, in which freed memory lies unused."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def start(folder: Folder, port: int) -> tuple[uvicorn.Server, socket.socket, str]:
    """A server that is ready to run, its socket and its page's address.

    Port 0 means the one that this folder had last, where an open tab looks for it, or any free one.
    """
    visit, token = visits.recall(folder.root), secrets.token_urlsafe(18)
    listener = _listen([port] if port else [visit.port, 0])
    visit.port = listener.getsockname()[1]
    visits.remember(folder.root, visit)
    app = create_app(folder, token, visit)
    # Compiling starts now, while the browser opens and the user looks round.
    app.state.context.ahead.prepare([folder.by_id[visit.image]], visit.method, is_shown=False)
    config = uvicorn.Config(app, log_level="warning", proxy_headers=False, lifespan="off")
    return uvicorn.Server(config), listener, f"http://127.0.0.1:{visit.port}/{token}/"


def _listen(ports: list[int]) -> socket.socket:
    for port in ports:
        with contextlib.suppress(OSError):
            listener = socket.create_server(("127.0.0.1", port))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return listener
    raise CutlineError(f"Port {ports[0]} is taken or not allowed; leave --port out.")


def _explain(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse(
            {"detail": f"Bad {'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422
        )
    detail = request.app.state.context.plain(error)
    return JSONResponse({"detail": detail}, 409 if isinstance(error, ConflictError) else 400)
