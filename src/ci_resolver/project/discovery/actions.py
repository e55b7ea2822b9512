"""What GitHub actions do: most that check anything only wrap a tool."""

import re
from collections.abc import Mapping

# `{input|default}` is an input's value. A line that installs names the package which can stand in for a missing tool.
_WRAPPED = {
    r"pre-commit/action|j178/prek-action|tox-dev/action-pre-commit-uv": "pre-commit run {extra_args|} {extra-args|}",
    r"(?:astral-sh|chartboost)/ruff-action": "pip install 'ruff{==version|}'\nruff {args|check} {src|.}",
    r"psf/black": "pip install 'black{==version|}'\nblack {options|--check --diff} {src|.}",
    r"isort/isort-action": "pip install isort\nisort {configuration|--check-only --diff} {sort-paths|.}",
    r"jakebailey/pyright-action": "pip install 'pyright{==version|}'\npyright {extra-args|}",
    r"codespell-project/actions-codespell": (
        "pip install codespell\ncodespell {--skip=skip|} {--ignore-words-list=ignore_words_list|} "
        "{--ignore-words=ignore_words_file|} {--exclude-file=exclude_file|} {path|}"
    ),
    r"crate-ci/typos": "pip install 'typos{==ref|}'\ntypos {--config=config|} {files|}",
    r"zizmorcore/zizmor-action": "pip install 'zizmor{==version|}'\nzizmor --offline {--persona=persona|} {inputs|.}",
    r"(?:raven-actions|rhysd)/actionlint|reviewdog/action-actionlint": "actionlint",
    r"ibiqlik/action-yamllint": "pip install yamllint\nyamllint {--config-file=config_file|} {file_or_dir|.}",
    r"davidanson/markdownlint-cli2-action": "npx --yes markdownlint-cli2 '{globs|*.md}'",
    r"golangci/golangci-lint-action": "golangci-lint run {args|}",
    r"dominikh/staticcheck-action": "staticcheck {-checks=checks|} ./...",
    r"actions-rs/cargo|clechasseur/rs-cargo": "cargo {+toolchain|} {command|} {args|}",
    r"actions-rs/clippy(?:-check)?|clechasseur/rs-clippy-check": "cargo clippy {args|}",
    r"actions-rust-lang/rustfmt": "cargo fmt --all --check",
    r"embarkstudios/cargo-deny-action": "cargo deny {command|check}",
    r"gradle/gradle-build-action": "./gradlew {arguments|--version}",
    r"nick-(?:fields|invision)/retry": "{command|}",
    r"(?:coactions/setup-xvfb|gabrielbb/xvfb-action)": "xvfb-run -a {run|true}",
}
_INPUT = re.compile(r"\{(==|\+|-[\w-]+=|)([\w-]+)\|([^{}]*)\}")
_SETS_UP = {"python": "python-version", "node": "node-version", "go": "go-version"}

SUPPORTING = re.compile(
    r"^actions/(?!dependency-review)|setup|install|cache|toolchain|alls-green|harden-runner|paths-filter|changed-files"
    r"|codecov|coveralls|report|comment|label|upload|skip-duplicate|matcher|merge",
    re.IGNORECASE,
)
CHECKING = re.compile(
    r"lint|pre-commit(?!-ci)|prek|ruff|black|mypy|pyright|clippy|codeql-action/analyze|zizmor|spell|typos|cargo-deny|audit"
    r"|dependency-review|cibuildwheel|cypress|vuln"
)


def script_for(uses: str, inputs: Mapping[str, str]) -> str | None:
    action, _, ref = uses.partition("@")
    template = next((each for name, each in _WRAPPED.items() if re.fullmatch(name, action.lower())), None)

    def filled(place: re.Match[str]) -> str:
        sign, value = place[1], {**inputs, "ref": ref}.get(place[2], "").strip()
        if sign == "==":
            return f"=={found[1]}" if (found := re.fullmatch(r"v?(\d+\.\d+\.\d+)", value)) else ""
        return f"{sign}{value!r}" if value and sign.startswith("-") else sign + value if value else place[3]

    return template and re.sub(r" +$|(?<= ) +", "", _INPUT.sub(filled, template))


def version_set_up(uses: str, inputs: Mapping[str, str]) -> dict[str, str]:
    """By language, the version that the action installs."""
    action, _, ref = uses.partition("@")
    if re.search(r"rust-toolchain|actions-rs/toolchain|setup-rust", action):
        return {
            "rust": inputs.get("toolchain")
            or inputs.get("rust-version")
            or (ref if len(ref) < 40 and ref[:1] != "v" else "")
        }
    return {language: inputs[name].split()[-1] for language, name in _SETS_UP.items() if inputs.get(name, "").strip()}
