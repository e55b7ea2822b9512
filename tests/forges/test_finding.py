import pytest

from ci_resolver.domain.errors import InputError
from ci_resolver.forges.finding import address_of, address_of_remote, connect, has_token
from ci_resolver.forges.github.credentials import api_url_of

TOKENS = {"GITHUB_TOKEN": "a", "GITLAB_TOKEN": "b", "GITEA_TOKEN": "c"}
OWN = "https://example.com"


@pytest.mark.parametrize(
    ("url", "env", "kind", "project", "gets_token"),
    [
        ("https://www.github.com/a/b/pull/1/files?w=1#top", {}, "github", "a/b", True),
        ("https://github.com/a/b/actions/runs/1/job/2", {"GITHUB_SERVER_URL": OWN}, "github", "a/b", False),
        ("http://github.com/a/b/pull/1", {}, "github", "a/b", False),
        (f"{OWN}/a/b/pull/1", {}, "github", "a/b", False),
        (f"{OWN}:443/a/b", {"GITHUB_API_URL": f"{OWN}/api/v3"}, "github", "a/b", True),
        (f"{OWN}:8443/a/b/pull/1", {"GITHUB_SERVER_URL": OWN}, "github", "a/b", False),
        ("https://gitlab.com/a/b/c/-/merge_requests/1", {}, "gitlab", "a/b/c", True),
        (f"{OWN}/git/a/b/-/merge_requests/1", {"CI_SERVER_URL": f"{OWN}/git/"}, "gitlab", "a/b", True),
        (f"{OWN}/git/a/b/pulls/1", {}, "gitea", "a/b", False),
        (f"{OWN}/a/b/actions/runs/1", {"GITEA_SERVER_URL": OWN, "GITHUB_SERVER_URL": OWN}, "gitea", "a/b", True),
    ],
)
def test_a_url_finds_its_forge(url, env, kind, project, gets_token):
    address = address_of(url, env)
    assert (address.kind, address.project, has_token(address, env | TOKENS)) == (kind, project, gets_token)


@pytest.mark.parametrize(
    "url",
    ["", "http://[", f"{OWN}/a/b", "https://github.com/a/../pull/1", "https://me:secret@github.com/a/b/pull/x"],
)
def test_a_bad_url_is_bad_input(url):
    with pytest.raises(InputError) as raised:
        address_of(url, {})
    assert "secret" not in raised.value.message


@pytest.mark.parametrize(
    ("remote", "repository"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b"),
        ("https://me:secret@github.com/a/b.js.git/", "https://github.com/a/b.js"),
        ("ssh://git@example.com:2222/a/b/c.git", f"{OWN}/git/a/b/c"),
        ("git@example.org:a/b.git", None),
        ("../a/b", None),
    ],
)
def test_a_remote_finds_its_repository(remote, repository):
    address = address_of_remote(remote, {"CI_SERVER_URL": f"{OWN}/git"})
    assert (address and address.repository) == repository


@pytest.mark.parametrize(
    ("server", "env", "api"),
    [
        ("https://github.com", {}, "https://api.github.com"),
        ("https://github.com", {"GITHUB_API_URL": OWN}, OWN),
        ("https://example.ghe.com", {}, "https://api.example.ghe.com"),
        (OWN, {"GITHUB_API_URL": "https://api.github.com"}, f"{OWN}/api/v3"),
    ],
)
def test_githubs_api_address(server, env, api):
    assert api_url_of(address_of(f"{server}/a/b/pull/1", env), env) == api


def test_a_token_for_another_api_does_not_go_to_github_with_git():
    env = TOKENS | {"GITHUB_API_URL": OWN}
    assert connect(address_of("https://github.com/a/b", env), env).git_remote() == ("https://github.com/a/b.git", None)
