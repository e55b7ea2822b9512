"""The variables that a check sees."""

import re
from collections.abc import Mapping

from ci_resolver.runners import all_runners

_PASSED_ON = re.compile(
    r"HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ"
    r"|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)|PYTHONPATH|PYTEST_DISABLE_PLUGIN_AUTOLOAD|UV_PROJECT_ENVIRONMENT"
    r"|NVM_DIR|VOLTA_HOME|PNPM_HOME|NODE_PATH|ASDF_(DATA_)?DIR|MISE_DATA_DIR|RBENV_(ROOT|VERSION)|GEM_(HOME|PATH)"
    r"|GO(ROOT|PATH|FLAGS|PROXY|PRIVATE|SUMDB|NOSUMDB|TOOLCHAIN)|CGO_ENABLED|CC|CXX|SDKROOT|DEVELOPER_DIR"
    r"|(CARGO|RUSTUP|JAVA)_HOME|RUSTUP_TOOLCHAIN|DOTNET_ROOT|LD_LIBRARY_PATH|PKG_CONFIG_PATH"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_CERT"
    r"|(?i:(https?|no|all)_proxy|npm_config_registry)|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_INDEX|INDEX_URL|PYTHON_DOWNLOADS|NATIVE_TLS|OFFLINE)"
)
_CREDENTIAL = re.compile(r"://[^/\s]*@")

_FIXED = {
    "CI": "true",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",  # or a check that hangs takes its last words with it
    "UV_NO_SYNC": "1",
    "UV_LINK_MODE": "copy",  # its cache is on another mount, and it would warn of that
    # tox keeps other variables from its commands, and this one asks pytest for a report or for some tests.
    "TOX_OVERRIDE": ";".join(
        f"{table}.pass_env+=PYTEST_ADDOPTS" for table in ("testenv", "env_run_base", "tool.tox.env_run_base")
    ),
    "npm_config_yes": "false",  # npx must not download a tool that the project did not install
    "npm_config_update_notifier": "false",
    "GIT_TERMINAL_PROMPT": "0",
}


def scrubbed(outside: Mapping[str, str]) -> dict[str, str]:
    """Only what locates toolchains, certificates and mirrors comes through, and nothing with a password in it."""
    env = {name: value for name, value in outside.items() if _PASSED_ON.fullmatch(name)}
    env = {name: value for name, value in env.items() if not _CREDENTIAL.search(value)}
    for runner in all_runners():
        env |= runner.variables(env)
    return env | _FIXED
