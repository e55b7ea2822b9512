import json
import re
import subprocess
import tarfile
import zipfile
from email import message_from_bytes

import httpx
import pytest

import ci_resolver
from tests.release.conftest import JUNK
from tests.release.installs import Venv, declared

pytestmark = pytest.mark.slow

NAME = f"ci_resolver-{ci_resolver.__version__}"


def test_the_wheel_holds_every_file_of_the_package_and_no_other(clone, dist):
    with zipfile.ZipFile(dist[0]) as wheel:
        names, metadata = set(wheel.namelist()), message_from_bytes(wheel.read(f"{NAME}.dist-info/METADATA"))
    about = {f"{NAME}.dist-info/{name}" for name in "METADATA RECORD WHEEL entry_points.txt licenses/LICENSE".split()}
    assert names == about | {name.removeprefix("src/") for name in clone.git("ls-files", "src").splitlines()}
    # An extra that named us would have an installer ask a registry for that name.
    assert not [each for each in metadata.get_all("Requires-Dist") if re.match("ci.resolver", each)]


def test_the_source_distribution_holds_the_repository_and_no_junk(clone, dist):
    with tarfile.open(dist[1]) as sdist:
        names = {name.removeprefix(f"{NAME}/") for name in sdist.getnames()}
    tracked = set(clone.git("ls-files").splitlines())
    assert names - tracked == {"PKG-INFO"} and not names & set(JUNK)
    assert {name for name in tracked if "/" in name or name in ("LICENSE", "Makefile", "requirements-dev.txt")} <= names


def test_a_bare_wheel_resolves_and_names_the_extras_that_it_lacks(dist, red, tmp_path):
    command = Venv(tmp_path / "venv", *declared()).install(dist[0]).command
    assert json.loads(red.run(command, "resolve", "--format", "json").stdout)["verdict"] == "CODE CHANGE NEEDED"
    for name, extra in (("serve", "server"), ("mcp", "mcp")):
        done = red.run(command, name, timeout=60)
        assert (done.returncode, f"install '.[{extra}]'" in done.stderr) == (2, True)


def test_an_install_from_git_with_only_the_server_extra_writes_workflows_and_serves(clone, red, tmp_path):
    source = f"file://localhost{clone.root}"
    command = Venv(tmp_path / "venv", "hatchling", *declared("server")).install(f"git+{source}").command
    assert red.run(command, "init", "--forge", "gitlab").returncode == 0
    assert "ci-resolver-gate" in red.read(".gitlab/ci-resolver.yml")
    serving = [command, "serve", "--port", "0"]
    with subprocess.Popen(serving, cwd=red.root, env=red.env, stderr=subprocess.PIPE, text=True) as service:
        try:
            url = next(found[1] for line in service.stderr if (found := re.search('Listening on ([^"]+)', line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get("/healthz").json()["status"] == "ok"
                style = re.search(r'rel="stylesheet" href="([^"]+)"', client.get("/login").text)[1]
                assert client.get(style).status_code == 200
        finally:
            service.kill()


@pytest.mark.parametrize(
    ("extra", "modules"),
    [
        ("mcp", "ci_resolver.mcp_server.tools"),
        ("models", "ci_resolver.agents.backends.model"),
        ("github-app", "ci_resolver.forges.github.credentials, jwt, cryptography"),
    ],
    ids=["mcp", "models", "github-app"],
)
def test_an_extra_is_enough_alone(clone, tmp_path, extra, modules):
    python = Venv(tmp_path / "venv", *declared(extra)).python
    subprocess.run([python, "-c", f"import {modules}"], cwd=clone.root / "src", check=True)
