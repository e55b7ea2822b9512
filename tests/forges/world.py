"""What a test can do on a forge, be it a real one or a stand-in. Its CI really runs the jobs' scripts.

Four users exist: "resolver" (whose token the product gets), "maintainer" and "author" (both may write), and
"outsider" (who may only read, comment and fork).
"""

from abc import ABC, abstractmethod


class World(ABC):
    """A running server, as a context manager."""

    env: dict  # the variables that point the product at it, with its token

    @abstractmethod
    def project(self, files, jobs):
        """A new repository whose main holds `files` and a CI file.

        `jobs` maps names to shell scripts. Each runs once for a push to main and once for a pull request's head,
        in a checkout, with the tests' PATH.
        """


class Project(ABC):
    url: str
    ci_path: str

    @abstractmethod
    def push(self, branch, files, message="Change things", fork=False):
        """Commits as "author", or as "outsider" in a fork. A new branch starts from main. Returns the commit."""

    @abstractmethod
    def open_pull(self, branch, title="A change", body="", fork=False):
        """Returns its URL, which the methods below take as `pull`."""

    @abstractmethod
    def merge(self, pull):
        """Returns main's new commit."""

    @abstractmethod
    def wait(self, commit):
        """Until its CI has ended."""

    @abstractmethod
    def rerun(self, commit, job):
        """As a person would, and waits for it."""

    @abstractmethod
    def run_url(self, commit, job=None):
        """The web address of the commit's run, or of one of its jobs."""

    @abstractmethod
    def require(self, *jobs):
        """Makes these checks required on main, whether or not there are such jobs."""

    @abstractmethod
    def say(self, pull, text, by="maintainer", then_edit=None):
        """Comments on a pull request's URL, or an issue's."""

    @abstractmethod
    def approve(self, pull, by="maintainer"): ...

    @abstractmethod
    def open_issue(self, title, body, by="maintainer"):
        """Returns its number."""

    @abstractmethod
    def head(self, branch): ...

    @abstractmethod
    def read(self, branch, path): ...

    @abstractmethod
    def comments(self, pull):
        """The bodies of those by "resolver", on a pull request's URL or an issue's."""

    @abstractmethod
    def labels(self, pull): ...

    @abstractmethod
    def issues(self):
        """Each as a dict of number, url, title, body, labels and is_open, the oldest first."""

    @abstractmethod
    def status(self, commit, name):
        """The latest: "pending", "success", "failure" or None."""
