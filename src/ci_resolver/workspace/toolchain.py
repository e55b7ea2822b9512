"""The programs that a checkout uses, their versions, and the folders that they live in."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ci_resolver.workspace.checkout import Checkout, is_python_environment
from ci_resolver.workspace.environment import scrubbed

_PYTHON_FACTS = "import sys; print('\\n'.join([sys.version.split()[0], sys.prefix, sys.base_prefix] + sys.path))"
_VERSION_COMMANDS = {
    "python": (("python", "-c", _PYTHON_FACTS), ("python3", "-c", _PYTHON_FACTS)),
    "node": (("node", "-p", "process.version + '\\n' + process.execPath"),),
    "go": (("go", "env", "GOVERSION", "GOROOT", "GOMODCACHE", "GOPROXY"),),
    "rust": (("rustc", "--version"),),
}
_LANGUAGE_FILES = {"python": (".py",), "node": ("package.json", ".js"), "go": ("go.mod",), "rust": ("Cargo.toml",)}
_MANAGERS = {"pyenv", "rbenv", "nodenv", "goenv", "asdf", "nvm", "volta", "mise", "homebrew", "linuxbrew"}
_UNDER_HOME = (".rustup", ".tool-versions", ".config/mise", ".local/share/uv/python")
# Their tools write to these even when they have nothing to download.
STORES = """.cargo/registry .cargo/git .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .cache/pre-commit
    .local/share/pnpm/.tools .cache/node/corepack .yarn/berry/cache""".split()
_PATH_VARIABLES = (
    "GOROOT JAVA_HOME DOTNET_ROOT RUSTUP_HOME GEM_HOME NODE_PATH PYTHONPATH LD_LIBRARY_PATH SSL_CERT_FILE "
    "SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS PIP_CERT"
).split()
_SYSTEM = ("/usr/", "/bin/", "/sbin/", "/lib/")


@dataclass(frozen=True)
class Runtime:
    command: tuple[str, ...]  # prints the version, then one fact a line
    version: str
    facts: tuple[str, ...]


@dataclass(frozen=True)
class Toolchain:
    env: Mapping[str, str]
    runtimes: Mapping[str, Runtime]
    folders: tuple[Path, ...]  # what a sandbox must show for all this to work

    @property
    def python_path(self) -> list[Path]:
        python = self.runtimes.get("python")
        return [Path(entry) for entry in python.facts[2:] if entry.startswith("/")] if python else []


def search_path(checkout: Checkout) -> list[str]:
    """PATH with the checkout's own environments in front, as if they were activated."""
    top_level = [checkout.root / folder for folder in checkout.dependency_folders if "/" not in folder]
    environments = sorted(filter(is_python_environment, top_level), key=lambda folder: folder.name != ".venv")
    active = os.environ.get("VIRTUAL_ENV")
    chosen = [folder for folder in environments if str(folder) == active] or environments[:1]
    chosen = chosen or ([] if active else _environment_elsewhere(checkout.root))
    own = [folder / "bin" for folder in chosen] + [f / ".bin" for f in top_level if f.name == "node_modules"]
    inherited = [entry for entry in os.environ.get("PATH", os.defpath).split(os.pathsep) if entry.startswith("/")]
    return list(dict.fromkeys([*map(str, own), *inherited]))


def own_programs(root: Path, directory: str) -> list[str]:
    """The programs that a project below the root has installed for itself."""
    folders = [root / each for each in (Path(directory), *Path(directory).parents)][:-1]
    return [
        str(each)
        for folder in folders
        for name in (".venv/bin", "node_modules/.bin")
        if (each := folder / name).is_dir()
    ]


def _environment_elsewhere(root: Path) -> list[Path]:
    """Poetry and Pipenv keep a project's environment under the user's home."""
    for lock, command in (("poetry.lock", ("poetry", "env", "info", "--path")), ("Pipfile.lock", ("pipenv", "--venv"))):
        if (root / lock).exists() and shutil.which(command[0]):
            done = subprocess.run(command, cwd=root, input=b"", capture_output=True)
            return list(filter(is_python_environment, map(Path, os.fsdecode(done.stdout).splitlines()[-1:])))
    return []


def find_toolchain(checkout: Checkout, paths: Collection[str]) -> Toolchain:
    entries = search_path(checkout)
    env = scrubbed(os.environ) | {"PATH": os.pathsep.join(entries)}
    if (Path(entries[0]).parent / "pyvenv.cfg").is_file():
        env["VIRTUAL_ENV"] = str(Path(entries[0]).parent)
    languages = [name for name, endings in _LANGUAGE_FILES.items() if any(path.endswith(endings) for path in paths)]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda language: _ask(language, checkout.root, env), languages)
        runtimes = {language: answer for language, answer in zip(languages, answers, strict=True) if answer}
    home = Path.home()
    wanted = [folder for entry in entries for folder in _folders_behind(Path(entry))]
    wanted += [home / name for name in _UNDER_HOME]
    wanted += [Path(entry) for name in _PATH_VARIABLES for entry in env.get(name, "").split(os.pathsep)]
    for runtime in runtimes.values():
        for fact in map(Path, runtime.facts):
            wanted += _installation(fact.parent) if fact.is_file() else [fact]
    folders = {
        spelling
        for folder in wanted
        if folder.is_absolute() and os.path.exists(folder)  # noqa: PTH110 (Path.exists raises where it may not look)
        for spelling in (folder, folder.resolve())
        if not _too_wide(spelling, checkout.root, home)
    }
    return Toolchain(env, runtimes, tuple(sorted(folders)))


def _ask(language: str, root: Path, env: Mapping[str, str]) -> Runtime | None:
    for command in _VERSION_COMMANDS[language]:
        if shutil.which(command[0], path=env["PATH"]):
            # Version managers choose by the files in the current folder.
            try:
                done = subprocess.run(command, cwd=root, env=env, input=b"", capture_output=True, timeout=30)
            except (OSError, subprocess.TimeoutExpired):
                continue
            if done.returncode == 0:
                version, *facts = os.fsdecode(done.stdout).split("\n")
                return Runtime(command, version, tuple(facts))
    return None


def _folders_behind(entry: Path) -> Iterator[Path]:
    """A folder on PATH, its installation, and those of the programs that it links to."""
    if not os.path.isdir(entry) or not os.access(entry, os.R_OK):  # noqa: PTH112
        return
    yield from _installation(entry)
    if str(entry.resolve()) in ("/usr/bin", "/usr/sbin", "/bin", "/sbin"):
        return
    for program in entry.iterdir():
        for _ in range(8):  # each link on the way must be visible too
            if not program.is_symlink():
                break
            program = Path(os.path.normpath(program.parent / program.readlink()))
            if not str(program).startswith(_SYSTEM):
                yield from _installation(program.parent) if program.parent.name == "bin" else _package(program)


def _installation(programs: Path) -> list[Path]:
    for ancestor in programs.parents:
        if ancestor.name.lstrip(".") in _MANAGERS:
            return [programs, ancestor]
    if programs.name == ".bin":
        return [programs.parent]
    prefix = programs.parent
    if prefix.name == ".local":  # its `share` and `state` hold keyrings and histories
        return [programs, prefix / "lib"]
    is_prefix = any((prefix / marker).exists() for marker in ("lib", "libexec", "pyvenv.cfg"))
    is_project = any((prefix / marker).exists() for marker in (".git", ".env"))
    if programs.name not in ("bin", "sbin") or not is_prefix or is_project:
        return [programs]
    # An environment's interpreter is a link into the installation that it was made from.
    python = programs / "python"
    made_from = [python.resolve().parent.parent] if (prefix / "pyvenv.cfg").exists() and python.is_symlink() else []
    return [programs, prefix, *made_from]


def _package(program: Path) -> list[Path]:
    return [next((folder for folder in program.parents if folder.name == "node_modules"), program)]


def _too_wide(folder: Path, root: Path, home: Path) -> bool:
    return (
        root.is_relative_to(folder)
        or home.is_relative_to(folder)
        or folder.parts[1] in ("run", "proc", "dev")
        or (str(folder) in ("/tmp", "/var", "/var/tmp", "/etc"))
    )
