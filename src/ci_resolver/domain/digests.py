import hashlib


def digest(*parts: object, length: int = 12) -> str:
    """A short, stable name for values whose `repr` is stable."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:length]
