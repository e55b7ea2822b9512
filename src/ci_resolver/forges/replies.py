"""What a server's reply means: its content, its refusal, or how long to wait."""

import json
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ci_resolver.domain.errors import OutsideError
from ci_resolver.redaction import printable, sanitised

Model = TypeVar("Model", bound=BaseModel)
NOT_SHOWN = (401, 403, 404)  # a server may deny that there is what a token cannot see
LEFT_OUT = b"[the middle of this log is left out]\n"
_UNSTATED_WAIT = 60.0
_LONGEST_STREAM = 2 << 30


class RefusedError(OutsideError):
    """The server answered, and did not do it."""

    def __init__(self, message: str, status: int, reason: str = "") -> None:
        super().__init__("forge-permission" if status in (401, 403) else "forge-refused", message)
        self.status = status
        self.reason = reason  # in the server's words


class TooLargeError(OutsideError):
    def __init__(self, request: str) -> None:
        super().__init__("forge-reply-too-large", f"The reply to {request} is too large to read.")


@dataclass(frozen=True)
class Reply:
    request: str  # method and address, fit for a message
    status: int
    headers: Mapping[str, str]
    content: bytes
    next_page: str | None = None

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError):
            raise self._malformed("it is not JSON") from None

    def one(self, model: type[Model]) -> Model:
        return self._as(model, self.json())

    def many(self, model: type[Model], key: str | None = None) -> list[Model]:
        items = self.json()
        if key is not None:
            if not isinstance(items, dict) or key not in items:
                raise self._malformed(f"it has no {key}")
            items = items[key]
        if items is None:  # how a server written in Go says "empty"
            return []
        if not isinstance(items, list):
            raise self._malformed("it is not a list")
        return [self._as(model, item) for item in items]

    @property
    def reason(self) -> str:
        """The server's own explanation, where it gave one as JSON."""
        try:
            document = self.json()
        except OutsideError:
            return ""
        if not isinstance(document, dict):
            return ""
        parts = [document.get(key) for key in ("message", "error", "error_description")]
        if isinstance(details := document.get("errors"), list):
            parts += [item.get("message") or item.get("code") if isinstance(item, dict) else item for item in details]
        return " ".join(sanitised("; ".join(str(part) for part in parts if part)).split())[:300].rstrip(".")

    def rate_limit_wait(self, now: float) -> float | None:
        """In seconds. None where this is no rate limit."""
        if self.status not in (403, 429):
            return None
        now = _moment(self.headers.get("date", "")) or now  # our clock may differ from the server's
        after = self.headers.get("retry-after", "").strip()
        if after.isdecimal():
            return float(after)
        if until := _moment(after):
            return max(until - now, 1)
        for prefix in ("x-ratelimit", "ratelimit"):
            if self.headers.get(f"{prefix}-remaining") == "0":
                reset = self.headers.get(f"{prefix}-reset", "")
                return max(float(reset) - now, 0) + 1 if reset.isdecimal() else _UNSTATED_WAIT
        said_so = "rate limit" in self.reason.lower() or "abuse detection" in self.reason.lower()
        return _UNSTATED_WAIT if self.status == 429 or said_so else None

    def _as(self, model: type[Model], value: object) -> Model:
        try:
            return model.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            raise self._malformed(f"{'.'.join(map(str, first['loc'])) or 'the whole'}: {first['msg']}") from None

    def _malformed(self, why: str) -> OutsideError:
        return OutsideError("forge-malformed", f"Cannot read the reply to {self.request}: {printable(why)}.")


def _moment(text: str) -> float | None:
    try:
        return parsedate_to_datetime(text).timestamp()
    except (ValueError, OverflowError):
        return None


def bounded(chunks: Iterable[bytes], limit: int, request: str, *, keep_ends: bool) -> bytes:
    """All of it; or, past the limit, its first quarter and its end, each cut at a line."""
    start: list[bytes] = []
    end: deque[bytes] = deque()
    total = in_end = 0
    for chunk in chunks:
        room = max(limit // 4 - total, 0)
        total += len(chunk)
        if total > (_LONGEST_STREAM if keep_ends else limit):
            raise TooLargeError(request)
        if room:
            start.append(chunk[:room])
        end.append(chunk[room:])
        in_end += len(end[-1])
        while in_end - len(end[0]) >= limit - limit // 4:
            in_end -= len(end.popleft())
    if total <= limit:
        return b"".join([*start, *end])
    first, last = b"".join(start), b"".join(end)[limit // 4 - limit :]
    return first[: first.rfind(b"\n") + 1] + LEFT_OUT + last[last.find(b"\n") + 1 :]
