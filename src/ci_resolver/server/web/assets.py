"""The style sheet and the icon. They hold no data, and the login page needs them."""

from pathlib import Path

from fastapi import APIRouter, Response

from ci_resolver.domain.digests import digest
from ci_resolver.sweep.page import FRAGMENT_STYLE

_FOLDER = Path(__file__).with_name("static")
_STYLE = (_FOLDER / "style.css").read_text(encoding="utf-8") + FRAGMENT_STYLE
_KEPT = {"Cache-Control": "max-age=86400"}
STYLE_VERSION = digest(_STYLE)

router = APIRouter(prefix="/static")


@router.get("/style.css")
def style() -> Response:
    return Response(_STYLE, headers=_KEPT, media_type="text/css")


@router.get("/icon.svg")
def icon() -> Response:
    return Response((_FOLDER / "icon.svg").read_bytes(), headers=_KEPT, media_type="image/svg+xml")
