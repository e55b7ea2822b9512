"""The service's routes."""

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from ci_resolver.domain.errors import OutsideError, ResolverError
from ci_resolver.domain.forge import ForgeKind
from ci_resolver.ledger.workers import beats
from ci_resolver.render.documents import error_document
from ci_resolver.server.site import Site
from ci_resolver.server.web import add_web
from ci_resolver.server.webhooks.intake import Intake

_MOST_BYTES = 25 * 1024 * 1024
_STATUSES = {"bad-signature": 401, "bad-payload": 400}


def make_app(site: Site, intake: Intake) -> FastAPI:
    app = FastAPI(openapi_url=None, max_body_size=_MOST_BYTES)

    @app.get("/healthz", include_in_schema=False)
    def health() -> JSONResponse:
        try:
            beats(site.engine)
        except OutsideError as error:
            return _refusal(error)
        return JSONResponse({"schema": 1, "status": "ok"})

    @app.post("/webhooks/{forge}", include_in_schema=False)
    async def webhook(forge: str, request: Request) -> JSONResponse:
        if forge not in tuple(ForgeKind):
            return JSONResponse(error_document("not-found", f"the forges are {', '.join(ForgeKind)}"), 404)
        try:
            outcome = await intake.take(ForgeKind(forge), request.headers, await request.body())
        except ResolverError as error:
            return _refusal(error)
        return JSONResponse({"schema": 1, "delivery": outcome}, 202)

    add_web(app, site)
    return app


def _refusal(error: ResolverError) -> JSONResponse:
    """Anyone may be asking, so what is wrong with the database is not told."""
    status = _STATUSES.get(error.code, 503)
    return JSONResponse(
        error_document(error.code, "the ledger cannot be used" if status == 503 else error.message), status
    )
