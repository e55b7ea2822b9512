"""Refusing a body that is too large, before more of it is read."""

from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ci_resolver.render.documents import error_document

MOST_BYTES = 25 * 1024 * 1024


@dataclass(frozen=True)
class BodyLimit:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        is_too_large, size = int(Headers(scope=scope).get("content-length", 0)) > MOST_BYTES, 0
        messages: list[Message] = []
        while not is_too_large and (not messages or messages[-1].get("more_body")):
            messages.append(await receive())
            size += len(messages[-1].get("body", b""))
            is_too_large = size > MOST_BYTES
        if is_too_large:
            refusal = error_document("too-large", "the body is larger than the limit of 25 MB")
            return await JSONResponse(refusal, 413, {"Connection": "close"})(scope, receive, send)
        if messages[-1]["type"] == "http.disconnect":
            return None
        read = iter(messages)

        async def again() -> Message:
            return next(read, None) or await receive()

        return await self.app(scope, again, send)
