"""What discovery may know of the place where the checks will run."""

from collections.abc import Callable, Collection, Mapping


class Machine:
    """This one knows only which launchers are installed. A user's own checkout gets one that can be asked."""

    is_known = False  # what it does not have is really absent, so a command that needs it cannot run
    fetches = False  # its checks may download their tools
    changed: Collection[str] = ()  # the Change's files, for path filters; empty where all checks are wanted
    services: Mapping[str, str] = {}  # by kind, the `host:port` of those that the user points to
    ci_job = ""  # the name of a job that CI ran, whose matrix leg is wanted

    def __init__(self, installed: Callable[[str], bool] = lambda _: True) -> None:
        self._installed = installed

    def has(self, program: str, directory: str = ".") -> bool:
        return self._installed(program)

    def has_module(self, name: str) -> bool:
        return True

    def package_version(self, name: str) -> str:
        """Of a Python package in the project's environment; empty if it is not there."""
        return ""

    def version(self, language: str) -> str:
        return ""

    def says(self, *command: str) -> str | None:
        """The output of a toolchain's own query, which runs nothing of the project. None if it fails."""
        return None

    def ask(self, script: str, directory: str, settings: Collection[str], *, offline: bool = False) -> str | None:
        """The output of a script in the sandbox, which depends only on those files. None if it fails."""
        return None


class AsWritten(Machine):
    """For reading a command that will run as it stands."""

    fetches = True
