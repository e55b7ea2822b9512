"""GitHub workflows and GitLab CI files as jobs and steps."""

from ci_resolver.domain.files import Files
from ci_resolver.project.ci import github, gitlab
from ci_resolver.project.ci.document import CiFileError
from ci_resolver.project.ci.model import Dialect, Job, JobStep, Pipeline, Rule, Unreadable

__all__ = ["Dialect", "Job", "JobStep", "Pipeline", "Rule", "Unreadable", "read_pipelines"]


def read_pipelines(files: Files) -> list[Pipeline | Unreadable]:
    """One entry for each CI file that a forge would start from, in order of path."""
    pipelines: list[Pipeline | Unreadable] = []
    for path in sorted(path for path in files.paths if path == gitlab.PATH or github.is_workflow(path)):
        try:
            pipelines.append(gitlab.read(files) if path == gitlab.PATH else github.read(files, path))
        except CiFileError as error:
            pipelines.append(Unreadable(path, str(error)))
    return pipelines
