"""The command that would install something which a check needs."""

import shlex

from ci_resolver.project.manifests import Project, join, table

LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_PYTHON_LOCKS = {"uv.lock": "uv sync --all-groups", "poetry.lock": "poetry install", "pdm.lock": "pdm install"}
_PYTHON_TOOLS = """pytest coverage ruff mypy pyright black flake8 isort pylint codespell tox nox hatch pre-commit zizmor
    typos yamllint build twine poetry pdm pipx""".split()
_BY_PROGRAM = {
    **dict.fromkeys(("node", "npm", "npx"), "Install Node.js."),
    **dict.fromkeys(("pnpm", "pnpx", "yarn"), "Run `corepack enable`."),
    **dict.fromkeys(("go", "gofmt"), "Install Go."),
    **dict.fromkeys(("uv", "uvx"), "Run `python -m pip install uv`."),
    "cargo": "Install Rust with rustup.",
    "staticcheck": "Run `go install honnef.co/go/tools/cmd/staticcheck@latest`.",
    "golangci-lint": "Run `go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@latest`.",
}


def how_to_get(program: str, project: Project, folder: str = ".", requirement: str = "") -> str:
    if program in _BY_PROGRAM:
        return _BY_PROGRAM[program]
    if requirement or program in _PYTHON_TOOLS:
        locked = (command for lock, command in _PYTHON_LOCKS.items() if f'name = "{program}"' in project.text(lock))
        return f"Run `{next(locked, f'python -m pip install {shlex.quote(requirement or program)}')}`."
    for directory in dict.fromkeys((folder, ".")):
        manifest = project.json(join(directory, "package.json"))
        if any(
            {"tsc": "typescript"}.get(program, program) in name
            for name in (*table(manifest, "devDependencies"), *table(manifest, "dependencies"))
        ):
            return f"Run `{package_manager(project)} install`" + ("." if directory == "." else f" in {directory}.")
    return f"Install {program}, and put it on PATH."


def package_manager(project: Project) -> str:
    declared = str(project.json("package.json").get("packageManager", "")).partition("@")[0]
    locked = next((manager for name, manager in LOCK_FILES.items() if name in project.paths), "npm")
    return declared if declared in ("npm", *LOCK_FILES.values()) else locked
