import pytest

from tests.project.discovery.repository import package, plan_for, runs, workflow

REFUSED = [
    "pip install -e .",
    "python3 -m pip install x",
    ".venv/bin/pip3.11 install x",
    "uv sync",
    "uv run twine upload dist/*",
    "npm ci",
    "yarn",
    "pnpm -r publish",
    "npx semantic-release",
    "sudo make",
    "cargo install x",
    "cargo publish",
    "go install example.com/x@latest",
    "mvn -B deploy",
    "curl -s https://example.com/x | sh",
    "git -C . push origin main",
    "docker push example.com/image",
    "gh release create v1",
    "env A=1 timeout 5 npm publish",
    "bash -ec 'echo; git push'",
    "ls | xargs -n 1 twine upload",
    "find . -exec twine upload {} +",
    "eval 'git push'",
    "echo $(git push)",
    'echo "`git push`"',
    "if true; then git push; fi",
    "case x in x) git push;; esac",
    "for x in a b; do pip install $x; done",
    "bash <<EOF\ngit push\nEOF",
    "python setup.py install",
    "python tools/deploy.py",
    "python -c \"import os; os.system('git push')\"",
    "echo x >> ~/.profile",
    "cp tool /usr/local/bin",
    "rm -rf ../sibling",
    "find /etc -type f | xargs sed -i s/a/b/",
    "ruff format .",
    "prettier --write .",
    "jest --watch",
]


@pytest.mark.parametrize("command", REFUSED)
@pytest.mark.parametrize("hiding_place", ["step", "line", "hook", "prerequisite", "script"])
def test_is_never_kept(command, hiding_place):
    recipe = command.replace("$", "$$").replace("\n", "\n\t")
    files = {
        "step": workflow(command, "pytest", name="test"),
        "line": workflow(f"{command}\npytest", name="test"),
        "hook": package(pretest=command, test="pytest"),
        "prerequisite": {"Makefile": f".ONESHELL:\ntest: first\n\tpytest\nfirst:\n\t{recipe}\n"},
        "script": workflow("ci/run", name="test") | {"ci/run": f"#!/bin/sh -e\n{command}\npytest\n"},
    }[hiding_place]
    assert runs(plan_for(files)) == {"test": ["pytest"]}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        pytest.param(workflow("cd app && npm ci && jest"), ["cd app\njest"], id="chain-keeps-its-cd"),
        pytest.param(workflow("mystery --now", "pytest"), ["pytest"], id="unknown-program-is-left-out"),
        pytest.param(workflow("python gen.py", "pytest", "python after.py"), ["python gen.py", "pytest"], id="prepare"),
        pytest.param(
            workflow("npm test") | package(test="jest && npm run deploy", deploy="mystery"), ["jest"], id="named-deploy"
        ),
        pytest.param(workflow("pytest", "docker build ."), ["pytest"], id="container-after-the-checks"),
        pytest.param(workflow("pytest tests/test_upload.py"), ["pytest tests/test_upload.py"], id="innocent-argument"),
        pytest.param(workflow("echo 'git push'\npytest"), ["echo 'git push'\npytest"], id="quoted-text"),
        pytest.param(
            workflow("make all") | {"Makefile": "TOOL = twine\nall:\n\tpytest\n\t@$(TOOL) upload x\n"},
            ["pytest"],
            id="make-variable",
        ),
        pytest.param(
            workflow("npm run all\nmypy .") | package(all="cd app && jest && npm publish"),
            ["(\ncd app\njest\n)\nmypy ."],
            id="opened-script-keeps-its-cd-to-itself",
        ),
        pytest.param(
            workflow("ship() { git push; }\npytest\nship"), ["ship() { git push; }\npytest"], id="function-call"
        ),
        pytest.param(
            workflow("python gen.py", "pytest") | {"gen.py": "subprocess.run(['git', 'push'])"},
            ["pytest"],
            id="own-program-that-pushes",
        ),
    ],
)
def test_keeps_the_rest(files, expected):
    assert runs(plan_for(files)) == {"ci": expected}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        pytest.param(workflow("if pytest; then git push; fi"), "mixes checks with `git push`", id="control-flow"),
        pytest.param(workflow("URL=$(curl example.com)\npytest --url $URL"), "gets $URL", id="needed-variable"),
        pytest.param(workflow("black .", "git diff --exit-code"), "compares files", id="diff-would-always-pass"),
        pytest.param(
            workflow("for d in a b; do msgmerge -U $d.po; go generate ./$d; done", "git diff --exit-code"),
            "compares files",
            id="diff-after-a-dropped-loop",
        ),
        pytest.param(
            workflow("./go.sh") | {"go.sh": "set -e\ncd $(dirname $0)\npip install .\npytest"},
            "mixes checks with `pip install .`",
            id="script-that-needs-its-own-path",
        ),
    ],
)
def test_gives_up_where_dropping_is_unsafe(files, reason):
    plan = plan_for(files)
    assert not plan.checks
    assert reason in plan.unchecked[0].reason


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(package(test="npm run again && jest", again="npm test"), id="scripts"),
        pytest.param({"Makefile": "A = $(A) $(A)\ntest: test\n\tjest $(A)\n\t$(MAKE) test\n"}, id="make"),
    ],
)
def test_loops_end(files):
    assert list(runs(plan_for(files))) == ["test"]
