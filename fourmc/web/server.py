"""The server of the prediction page and its JSON API."""

import logging
import socket
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from fourmc import __version__
from fourmc.errors import UserError
from fourmc.web.api import create_router
from fourmc.web.models import ReplacedError
from fourmc.web.uploads import TooLargeError

_STATUSES: dict[type, int] = {ReplacedError: 409, TooLargeError: 413}
_log = logging.getLogger(__name__)


def create_app() -> FastAPI:
    # FastAPI's own docs page loads its scripts from the internet, so /api.html stands in for it.
    # Every address is relative, so that a proxy can put the whole under any prefix.
    app = FastAPI(title="fourmc", version=__version__, docs_url=None, redoc_url=None, servers=[{"url": "."}])

    @app.exception_handler(UserError)
    def refuse(request: Request, error: UserError) -> Response:  # noqa: ARG001
        return JSONResponse({"message": str(error)}, _STATUSES.get(type(error), 400))

    @app.exception_handler(RequestValidationError)
    def refuse_parameter(request: Request, error: RequestValidationError) -> Response:
        return refuse(request, UserError("; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())))

    @app.exception_handler(ClientDisconnect)
    def drop_upload(request: Request, error: ClientDisconnect) -> Response:  # noqa: ARG001
        return refuse(request, UserError("The upload was cut off."))

    app.include_router(create_router())
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def serve(host: str, port: int) -> None:
    try:
        listener = socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host.") from None
    # Otherwise the head and the body of each reply wait 40 ms for one another.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, port = listener.getsockname()
    app = create_app()
    if ip_address(address).is_loopback:
        # A page elsewhere could point a name of its own at this machine, and so read the replies.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", host, address])
    _log.info("Serving http://%s:%d (Ctrl-C stops it)", host, port)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
