"""JavaScript and TypeScript."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "npx-package-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r'npx canceled due to missing packages and no YES option: \["([^"]+)"|^npm (?:error|ERR!) (?:could not determine executable to run|code ENOTCACHED)|^error Command "([^"]+)" not found|Cannot find dependency .(@vitest/[\w-]+)',
        matches=(
            'npm error npx canceled due to missing packages and no YES option: ["jest@30.0.0"]',
            "npm ERR! could not determine executable to run",
        ),
        ignores=("npm warn exec The following package was not found and will be installed: jest@30.0.0",),
        advice="Install the project's dependencies before running the check.",
    ),
    Rule(
        "npm-script-missing",
        Class.BUILD,
        Kind.ROOT,
        r'^npm (?:error|ERR!) Missing script: "?([^"\s]+)',
        matches=('npm error Missing script: "lint"',),
        ignores=("npm error Lifecycle script `lint` failed with error:",),
        advice="Add the script to package.json, or correct its name.",
    ),
    Rule(
        "npm-no-such-version",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"^npm (?:error|ERR!) code (?:ETARGET|E404|ERESOLVE)\b|ERR_PNPM_NO_MATCHING_VERSION",
        matches=("npm error code ETARGET",),
        ignores=("npm warn ERESOLVE overriding peer dependency",),
        advice="Correct the dependency: no published version satisfies it.",
    ),
    Rule(
        "node-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r'^npm (?:error|ERR!) code (?:EBADENGINE|EBADPLATFORM)|The engine "node" is incompatible|ERR_PNPM_UNSUPPORTED_ENGINE|was compiled against a different Node\.js version',
        matches=("npm error code EBADENGINE",),
        ignores=("npm warn EBADENGINE Unsupported engine {",),
        advice="Run the check with a version of Node.js that the project supports.",
    ),
)
