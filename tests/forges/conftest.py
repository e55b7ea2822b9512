import pytest

from tests.forges.gitea.world import GiteaWorld
from tests.forges.github.world import GitHubWorld
from tests.forges.gitlab.world import GitLabWorld

WORLDS = {"github": GitHubWorld, "gitlab": GitLabWorld, "gitea": GiteaWorld}


@pytest.fixture(params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.slow)])
def any_forge(request, repo):
    with WORLDS[request.param]() as world:
        repo.env |= world.env
        yield world


@pytest.fixture
def github(repo):
    with GitHubWorld() as world:
        repo.env |= world.env
        yield world
