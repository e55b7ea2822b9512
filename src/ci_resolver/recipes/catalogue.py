"""The recipes that ship, in the order in which they run."""

from ci_resolver.domain.recipes import Recipe

_RUFF = (("ruff",), ("python", "-m", "ruff"), ("python3", "-m", "ruff"))
_RUFF_OPTIONS = ("--config=", "--line-length=", "--target-version=", "--preview", "--isolated")

RECIPES = (
    Recipe(
        id="ruff-fix",
        version=1,
        summary="ruff's safe fixes, for the rules that failed",
        rules=("ruff-check",),
        commands=_RUFF,
        arguments=("check", "--no-cache", "--fix-only", "--no-unsafe-fixes", "--select={codes}"),
        checked_by="ruff check",
        options=_RUFF_OPTIONS,
    ),
    Recipe(
        id="ruff-format",
        version=1,
        summary="ruff's formatter",
        rules=("ruff-format",),
        commands=_RUFF,
        arguments=("format", "--no-cache"),
        checked_by="ruff format",
        options=_RUFF_OPTIONS,
        follows=("ruff-fix",),
    ),
    Recipe(
        id="prettier",
        version=1,
        summary="Prettier",
        rules=("prettier",),
        commands=(("prettier",),),
        arguments=("--write",),
        checked_by="prettier",
        options=(
            *("--config=", "--plugin=", "--print-width=", "--tab-width=", "--trailing-comma=", "--end-of-line="),
            *("--single-quote", "--no-semi", "--use-tabs", "--no-config"),
        ),
    ),
    Recipe(
        id="gofmt",
        version=1,
        summary="gofmt",
        rules=("gofmt",),
        commands=(("gofmt",),),
        arguments=("-w",),
        checked_by="gofmt",
        options=("-s",),
    ),
)
