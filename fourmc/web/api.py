"""The JSON API. Its docstrings are shown on the API page."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse

from fourmc.errors import UserError
from fourmc.interpret import mutagenesis
from fourmc.sequence import parse_window
from fourmc.web.models import Models
from fourmc.web.payloads import read_payload
from fourmc.web.provenance import Provenance
from fourmc.web.queries import ModelQuery, PageQuery, ScanQuery
from fourmc.web.results import Results
from fourmc.web.uploads import MOST_BYTES, TooLargeError

_WINDOW = "ACGTACGTACGTACGTACGTCGTCAGTCAGTCAGTCAGTCA"
_FASTA = f">example\n{_WINDOW}GGATCCAGGTTAACCGGTTGCAGCTGGCCATGGAATTCCCGGGATCTAGA"


async def _limited_body(request: Request) -> bytes:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise UserError("Send the file itself as the body, and not as a form: `curl --data-binary @FILE ADDRESS`.")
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


def create_router() -> APIRouter:
    router = APIRouter(prefix="/api")
    models, results = Models(), Results()

    @router.get("/models")
    def list_models() -> list[dict[str, Any]]:
        """The champion, or else the shipped model, of each species and mark. Its `species` names it in the other
        requests, as E.coli or E.coli:6mA. One that cannot be loaded has an error and no card."""
        return [models.describe(species) for species in sorted(models.listed())]

    @router.post(
        "/models/{species}/invocations",
        openapi_extra=_documented_body("application/json", {"inputs": [_WINDOW, "ACGT"]}),
    )
    def predict(species: str, body: Body, request: Request, query: Annotated[ModelQuery, Query()]) -> Response:
        """Score 41-base windows. The body and the predictions are those of `mlflow models serve`."""
        inputs, in_body = read_payload(body, request.headers.get("content-type", ""))
        if in_body and query.stringency and in_body != query.stringency:
            raise UserError("The address and the body name different stringencies. Give one.")
        model = models.get(species, query.version)
        provenance = Provenance.of(model, in_body or query.stringency, body)
        predictions = model.predictor.answer(inputs, provenance.stringency)
        return JSONResponse({"predictions": predictions, "provenance": asdict(provenance)})

    @router.post("/models/{species}/scans", openapi_extra=_documented_body("application/octet-stream", _FASTA))
    def scan(species: str, body: Body, query: Annotated[ScanQuery, Query()]) -> dict[str, Any]:
        """Scan FASTA or GenBank, or score a file of windows. The reply has the result's id, its kind and its counts."""
        return results.compute(models.get(species, query.version), body, query).summary()

    @router.get("/scans/{key}")
    def summary(key: str) -> dict[str, Any]:
        """The same reply again, for as long as the result is kept."""
        return results.get(key).summary()

    @router.get("/scans/{key}/sites")
    def sites(key: str, query: Annotated[PageQuery, Query()]) -> Response:
        """A page of called sites, or of windows. Positions count from 1. The header X-Total-Count says how many rows
        there are, X-Start how many come before this page, and X-Provenance what made them."""
        result = results.get(key)
        page = result.rows.page(query)
        counts = {"X-Start": str(page.start), "X-Total-Count": str(page.total)}
        return JSONResponse(page.rows, headers=counts | {"X-Provenance": json.dumps(asdict(result.provenance))})

    @router.get("/scans/{key}/sites.{format}")
    def download(key: str, format: Literal["bed", "tsv"]) -> StreamingResponse:
        """The same bytes that `fourmc scan` writes, or for windows `fourmc predict`."""
        result = results.get(key)
        text = result.rows.text(format)
        name = result.provenance.file_name(result.rows.endings[format])
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return StreamingResponse(text, headers=headers, media_type="application/octet-stream")

    @router.get("/scans/{key}/mutagenesis")
    def mutate(key: str, window: str) -> list[list[float]]:
        """For each of a window's 41 positions, the log-odds with A, C, G and T there, less the mean of the four. The
        model is the one that made the result."""
        predictor = results.get(key).model.predictor
        effects = mutagenesis.saturate(predictor, parse_window(window, predictor.card.mark))
        return mutagenesis.preferences(effects).tolist()

    return router
