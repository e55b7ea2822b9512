"""Bubblewrap: an empty root that shows the system's programs, the toolchains and one workspace."""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Named one by one: /etc also holds password hashes, private keys and package managers' tokens.
_SYSTEM_SETTINGS = (
    "alternatives ca-certificates crypto-policies debian_version fonts gai.conf group host.conf hosts java* ld.so.* "
    "locale.alias localtime lsb-release magic maven mime.types nsswitch.conf os-release passwd perl pki/ca-trust "
    "pki/tls/cert.pem pki/tls/certs protocols python3* resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf "
    "php/*/cli php/*/mods-available terminfo timezone"
).split()
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")


class Access(Enum):
    READ = "--ro-bind"
    WRITE = "--bind"
    OVERLAY = "--overlay-src"  # writes succeed, and vanish with the command


@dataclass(frozen=True)
class Mount:
    source: Path
    target: Path
    access: Access = Access.READ


@dataclass(frozen=True)
class NoSandbox:
    reason: str


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    has_overlay: bool

    def command(self, inner: Sequence[str], mounts: Sequence[Mount], *, folder: Path, network: bool) -> list[str]:
        words = [self.program, *_ISOLATION, *(["--share-net"] if network else []), *_system_mounts()]
        # Parents first, or they would cover what is mounted below them.
        for mount in sorted(mounts, key=lambda mount: len(mount.target.parts)):
            between = ["--tmp-overlay"] if mount.access is Access.OVERLAY else []
            words += [mount.access.value, str(mount.source), *between, str(mount.target)]
        return [*words, "--chdir", str(folder), "--", *inner]


def find_sandbox() -> Bubblewrap | NoSandbox:
    """Tries it, since an installed bubblewrap may be too old for overlays or be refused by the kernel."""
    program = shutil.which("bwrap")
    if program is None:
        return NoSandbox("bubblewrap is not installed")
    for overlay in ([Mount(Path("/usr/bin"), Path("/overlay"), Access.OVERLAY)], []):
        sandbox = Bubblewrap(program, has_overlay=bool(overlay))
        trial = sandbox.command(["/bin/sh", "-c", ":"], overlay, folder=Path("/"), network=False)
        done = subprocess.run(trial, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
        if done.returncode == 0:
            return sandbox
    return NoSandbox(f"bubblewrap cannot start here ({done.stderr.strip()})")


def outermost(folders: Sequence[Path]) -> list[Path]:
    """Those that neither the system's folders nor another of them already shows."""
    shown = [Path(folder) for folder in _SYSTEM_FOLDERS]
    for folder in sorted(folders):
        if not any(folder.is_relative_to(outer) for outer in shown):
            shown.append(folder)
    return shown[len(_SYSTEM_FOLDERS) :]


def _system_mounts() -> list[str]:
    words = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/var/tmp"]
    for folder in map(Path, _SYSTEM_FOLDERS):
        if folder.is_symlink():
            words += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.exists():
            words += ["--ro-bind", str(folder), str(folder)]
    for pattern in _SYSTEM_SETTINGS:
        for path in Path("/etc").glob(pattern):
            words += ["--ro-bind-try", str(path), str(path)]
    return words
