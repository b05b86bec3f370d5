"""The prediction page and its JSON API."""

import logging
import secrets
import socket
import threading
from collections import OrderedDict
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import uvicorn
from fastapi import Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles

from fourmc import __version__
from fourmc.errors import UserError
from fourmc.formats.tracks import track_text
from fourmc.interpret import mutagenesis
from fourmc.sequence import parse_window
from fourmc.web.models import Models
from fourmc.web.payloads import read_payload
from fourmc.web.uploads import MOST_BYTES, ScannedUpload, SortKey, TooLargeError, scan_upload

_KEPT_SCANS, _KEPT_SITES = 50, 3_000_000
_DOWNLOAD_BATCH = 1 << 15
_log = logging.getLogger(__name__)


async def _limited_body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise TooLargeError
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise TooLargeError
    return bytes(body)


Body = Annotated[bytes, Depends(_limited_body)]


def _documented_body(media_type: str, example: Any) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"example": example}}}}


class _Scans:
    """The latest results, under ids that cannot be guessed."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, ScannedUpload] = OrderedDict()
        self.one_at_a_time = threading.Lock()  # A scan uses every core, and more at once would only use more memory.

    def add(self, upload: ScannedUpload) -> str:
        while self._kept and (
            len(self._kept) >= _KEPT_SCANS or sum(each.scan.called for each in self._kept.values()) > _KEPT_SITES
        ):
            self._kept.popitem(last=False)
        self._kept[key := secrets.token_urlsafe(12)] = upload
        return key

    def get(self, key: str) -> ScannedUpload:
        if (upload := self._kept.get(key)) is None:
            raise UserError("These results have expired. Scan the sequences again.")
        return upload


def create_app() -> FastAPI:
    # FastAPI's own docs page loads its scripts from the internet, so /api.html stands in for it.
    app = FastAPI(title="fourmc", version=__version__, docs_url=None, redoc_url=None)
    models, scans = Models(), _Scans()

    @app.exception_handler(UserError)
    def refuse(request: Request, error: UserError) -> Response:
        return JSONResponse({"message": str(error)}, 413 if isinstance(error, TooLargeError) else 400)

    @app.exception_handler(RequestValidationError)
    def refuse_parameter(request: Request, error: RequestValidationError) -> Response:
        return refuse(request, UserError("; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())))

    @app.get("/api/models")
    def list_models() -> list[dict[str, Any]]:
        """Each species' champion, or else its shipped model, with its card."""
        return [
            {"species": species, "source": location.description, "card": models.get(species).card}
            for species, location in sorted(models.listed().items())
        ]

    @app.post(
        "/api/models/{species}/invocations", openapi_extra=_documented_body("application/json", {"inputs": ["ACGT..."]})
    )
    def predict(species: str, body: Body, request: Request) -> Response:
        """Score 41-base windows. The body and the reply are those of `mlflow models serve`."""
        inputs, stringency = read_payload(body, request.headers.get("content-type", ""))
        return JSONResponse({"predictions": models.get(species).answer(inputs, stringency)})

    @app.post(
        "/api/models/{species}/scans", openapi_extra=_documented_body("application/octet-stream", ">name\nACGT...")
    )
    def scan(species: str, body: Body, stringency: str | None = None, circular: bool = False) -> dict[str, Any]:
        """Scan FASTA, plain or compressed. The reply has the result's id, its counts, and its calls in bins."""
        with scans.one_at_a_time:
            upload = scan_upload(body, models.get(species), stringency, circular)
            return {"id": scans.add(upload), **upload.scan.summary(), "tracks": upload.tracks}

    @app.get("/api/scans/{key}/sites")
    def sites(
        key: str,
        sort: SortKey = "position",
        descending: bool = False,
        start: Annotated[int, Query(ge=0)] = 0,
        size: Annotated[int, Query(ge=1, le=1000)] = 25,
    ) -> list[dict[str, Any]]:
        """A page of called sites. Positions count from 1."""
        return scans.get(key).page(sort, descending, start, size)

    @app.get("/api/scans/{key}/sites.{format}")
    def download(key: str, format: Literal["bed", "tsv"]) -> StreamingResponse:
        """The same bytes that `fourmc scan` writes."""
        found = scans.get(key).sites
        parts = np.array_split(np.arange(len(found.scores)), 1 + len(found.scores) // _DOWNLOAD_BATCH)
        text, headers = track_text((found[rows] for rows in parts), format), {"Content-Disposition": "attachment"}
        return StreamingResponse(text, headers=headers, media_type="application/octet-stream")

    @app.get("/api/scans/{key}/mutagenesis")
    def mutate(key: str, window: str) -> list[list[float]]:
        """For each of a window's 41 positions, how much A, C, G and T are favoured by the model that made the scan."""
        return mutagenesis.preferences(
            mutagenesis.saturate(scans.get(key).scan.predictor, parse_window(window))
        ).tolist()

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
