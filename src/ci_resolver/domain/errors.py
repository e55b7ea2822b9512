"""Failures of ci-resolver itself that are not bugs. Each is shown as one line."""


class ResolverError(Exception):
    exit_code: int

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class InputError(ResolverError):
    """Bad usage, input or settings."""

    exit_code = 2


def missing_extra(needer: str, extra: str) -> InputError:
    how = f"in a clone of ci-resolver, install '.[{extra}]' with pip or pipx"
    return InputError("missing-extra", f"{needer} needs the extra `{extra}`: {how}")


class OutsideError(ResolverError):
    """Something outside failed: a forge, the disk, a lock."""

    exit_code = 4


class SupersededError(Exception):
    """Someone else has pushed to the Change, or closed it."""
