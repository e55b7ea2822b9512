"""Whether a delivery comes from someone who knows the secret."""

import base64
import binascii
import hmac
from collections.abc import Mapping

from ci_resolver.domain.forge import ForgeKind

_CLOCKS_AGREE_WITHIN = 300


def is_genuine(kind: ForgeKind, secret: str, headers: Mapping[str, str], body: bytes, now: float) -> bool:
    """`headers` has its names in lower case."""
    if not secret:
        return False
    if kind is ForgeKind.GITLAB:
        return _same(headers.get("x-gitlab-token", ""), secret) or _is_standard_webhook(secret, headers, body, now)
    expected = hmac.digest(secret.encode(), body, "sha256").hex()
    if kind is ForgeKind.GITEA and "x-gitea-signature" in headers:
        return _same(headers["x-gitea-signature"], expected)
    return _same(headers.get("x-hub-signature-256", ""), f"sha256={expected}")


def _is_standard_webhook(secret: str, headers: Mapping[str, str], body: bytes, now: float) -> bool:
    """GitLab's signing token."""
    sent = headers.get("webhook-timestamp", "")
    try:
        key, age = base64.b64decode(secret.removeprefix("whsec_"), validate=True), abs(now - int(sent[:20]))
    except (binascii.Error, ValueError):
        return False
    signed = f"{headers.get('webhook-id', '')}.{sent}.".encode() + body
    expected = f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    matches = any(_same(each, expected) for each in headers.get("webhook-signature", "").split())
    return bool(key) and matches and age <= _CLOCKS_AGREE_WITHIN


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
