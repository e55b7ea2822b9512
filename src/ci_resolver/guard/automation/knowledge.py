"""Which settings of which tools make them check less, and in which direction."""

from ci_resolver.domain.findings import FindingKind as Kind
from ci_resolver.domain.weakening import COVERAGE_FLOOR, Move, Setting
from ci_resolver.runners import all_runners

_DESELECTS, _RETRIES, _COVERAGE = Kind.TESTS_DESELECTED, Kind.CHECK_RETRIED, Kind.COVERAGE_LOWERED
_RULE, _RELAXES, _ALLOWS = Kind.RULE_DISABLED, Kind.CHECK_RELAXED, Kind.FAILURE_ALLOWED
_PYTHON_LINTERS = "ruff flake8 pylint pycodestyle pydocstyle bandit"
_CONFIGURED = [runner for runner in all_runners() if runner.name.isidentifier()]  # the others have no settings
_JAVASCRIPT_RUNNERS = " ".join(runner.name for runner in _CONFIGURED if runner.language == "javascript")

SETTINGS = (
    *(setting for runner in all_runners() for setting in runner.weak_settings),
    Setting("tox", r"(?<=^tox\.)envlist", Move.NARROWS, Kind.MATRIX_NARROWED),
    Setting(_JAVASCRIPT_RUNNERS, r"testmatch|roots|spec|test\.include|files|projects\.name", Move.NARROWS, _DESELECTS),
    Setting(_JAVASCRIPT_RUNNERS, "passwithnotests|dangerouslyignoreunhandlederrors|allowonly", Move.SET, _RELAXES),
    Setting(_JAVASCRIPT_RUNNERS, r"forbidonly|checkleaks|typecheck\.enabled", Move.UNSET, _RELAXES),
    Setting(
        " ".join([*(runner.name for runner in _CONFIGURED), "nextest maven gradle"]),
        r"(?:retry|retries|maxretries)(?:\.[\w.]*(?:count|ci|runmode|set))?|reruns|rerunfailingtestscount|defaultretrycount",
        Move.RAISED,
        _RETRIES,
    ),
    Setting("nextest", "defaultfilter", Move.GROWS, _DESELECTS),
    Setting("cargo", r"(?:lib|test|package)\.(?:test|doctest|autotests)", Move.REFUSED, _DESELECTS),
    Setting("maven", r"maven(?:surefire|failsafe)plugin\..*(?:exclude|excludedgroups)", Move.GROWS, _DESELECTS),
    Setting("maven", r"skip(?:tests|its)|test\.skip|\w*(?:surefire|failsafe)\w*\..*skip", Move.SET, _DESELECTS),
    Setting("maven", r"\w*(?:checkstyle|spotbugs|pmd|sniffer|jacoco|enforcer)\w*\.(?:.*\.)?skip", Move.SET, _RULE),
    Setting("maven gradle", r"testfailureignore|failure\.ignore|ignorefailures(?:\.set)?", Move.SET, _ALLOWS),
    Setting("maven gradle", "failon(?:violation|error)|haltonfailure|abortonerror", Move.REFUSED, _ALLOWS),
    Setting("maven gradle", "failonwarnings?|(?:all)?warningsaserrors|failonpassedafterretry", Move.UNSET, _RELAXES),
    Setting("maven gradle", r"compilerarg\w*(?:\.\w+)?", Move.SHRINKS, _RELAXES, "-Werror"),
    Setting("gradle", r"\w*test\w*\.(?:.*\.)?exclude(?:tags|testsmatching|categories)?", Move.GROWS, _DESELECTS),
    Setting("gradle", r"\w*test\.(?:enabled|onlyif)", Move.REFUSED, _DESELECTS),
    Setting("gradle", r"(?:lint\w*|animalsniffer)\.(?:disable|ignore)\w*(?:\.add)?", Move.GROWS, _RULE),
    Setting("msbuild", r"compile\.remove", Move.GROWS, _DESELECTS, ".*Test.*"),
    Setting("msbuild", "istestproject", Move.REFUSED, _DESELECTS),
    Setting("coverage", "failunder", Move.LOWERED, _COVERAGE),
    Setting("coverage", "omit|exclude(?:lines|also)|partialbranches", Move.GROWS, _COVERAGE, "(?!.*pragma).*"),
    Setting("coverage", "branch", Move.UNSET, _COVERAGE),
    Setting("nyc", COVERAGE_FLOOR, Move.LOWERED, _COVERAGE),
    Setting("nyc", "exclude", Move.GROWS, _COVERAGE),
    Setting("nyc", "checkcoverage|100", Move.UNSET, _COVERAGE),
    Setting("codecov", r"status\..*target", Move.LOWERED, _COVERAGE),
    Setting("codecov", r"status\..*threshold", Move.RAISED, _COVERAGE),
    Setting("codecov", r"status\..*informational", Move.SET, _COVERAGE),
    Setting("codecov", r"status(?:\.project|\.patch)?(?:\.default)?(?:\.enabled)?", Move.REFUSED, _COVERAGE),
    Setting("codecov", "ignore", Move.GROWS, _COVERAGE),
    Setting(
        "maven gradle msbuild",
        r"(?:limit|bound)\.(?:minimum|minvalue)|propertygroup\.threshold",
        Move.LOWERED,
        _COVERAGE,
    ),
    Setting("maven gradle", r"jacoco.*\.excludes?", Move.GROWS, _COVERAGE),
    Setting("msbuild", "excludeby(?:file|attribute)", Move.GROWS, _COVERAGE),
    Setting(
        _PYTHON_LINTERS,
        r"(?:extend)?(?:ignore|exclude|perfileignores\..*|perfileignores)|disable|skips",
        Move.GROWS,
        _RULE,
    ),
    Setting(_PYTHON_LINTERS, "(?:extend)?select|enable", Move.SHRINKS, _RULE),
    Setting("pylint", "failunder", Move.LOWERED, _RELAXES),
    Setting("mypy", r"strict|strictequality|disallow\w+|warn(?!unusedconfigs)\w+|checkuntypeddefs", Move.UNSET, _RULE),
    Setting("mypy", r"strictoptional|disallow\w+|checkuntypeddefs", Move.REFUSED, _RULE),
    Setting("mypy", r"ignoreerrors|allow\w+|(?<=^mypy\.)ignoremissingimports", Move.SET, _RULE),
    Setting("mypy pyright", "disableerrorcode|exclude|ignore", Move.GROWS, _RULE),
    Setting("mypy", "enableerrorcode", Move.SHRINKS, _RULE),
    Setting("mypy pyright", "files|packages|include", Move.NARROWS, _RULE),
    Setting("pyright", r"report\w+|typecheckingmode", Move.DEMOTED, _RULE),
    Setting("eslint", r"rules\.[^.]+(?:\.[^.]+\.level)?", Move.DEMOTED, _RULE),
    Setting("eslint standard", "ignores?|ignorepatterns|globalignores", Move.GROWS, _RULE),
    Setting("ignore", "paths", Move.GROWS, _RULE),
    Setting(
        "tsc", r"strict\w*|no(?:implicit|unused|unchecked|fallthrough)\w+|checkjs|exactoptional\w+", Move.UNSET, _RULE
    ),
    Setting("tsc", r"strict\w+|noimplicit(?:any|this)|useunknownincatchvariables", Move.REFUSED, _RULE),
    Setting("tsc", r"nocheck|suppress\w+", Move.SET, _RULE),
    Setting("tsc", r"(?<=^tsc\.)exclude", Move.GROWS, _RULE),
    Setting("golangci", r"(?:linters|formatters)\.enable", Move.SHRINKS, _RULE),
    Setting(
        "golangci",
        r"disable|disabledchecks|skip(?:dirs|files)|exclude(?:s|dirs|files|functions)?|exclusions\.paths"
        r"|(?:excluderules|exclusions\.rules)\.(?:linters|text|path)",
        Move.GROWS,
        _RULE,
    ),
    Setting("golangci", r"rules\.\w+\.disabled", Move.SET, _RULE),
    Setting("maven", r"\w*sniffer\w*\..*ignore", Move.GROWS, _RULE),
    Setting("golangci", r"run\.tests", Move.REFUSED, _RULE),
    Setting("cargo", r"lints\.\w+\.\w+(?:\.level)?", Move.DEMOTED, _RULE),
    Setting("cargo", r"advisories\.ignore(?:\.id)?", Move.GROWS, _RULE),
    Setting("rubocop", r"[^.]+\.enabled", Move.REFUSED, _RULE),
    Setting("rubocop", r"[^.]+\.exclude", Move.GROWS, _RULE),
    Setting("rubocop", r"[^.]+\.max", Move.RAISED, _RULE),
    Setting("msbuild", "nowarn|warningsnotaserrors", Move.GROWS, _RULE, r"(?!\$).*"),
    Setting("msbuild", "treatwarningsaserrors|enforcecodestyleinbuild|nullable", Move.UNSET, _RULE),
    Setting("msbuild", r"runanalyzers\w*|enablenetanalyzers", Move.REFUSED, _RULE),
    Setting("editorconfig", r"dotnetdiagnostic\.\w+\.severity", Move.DEMOTED, _RULE),
    Setting("precommit", r"ci\.skip", Move.GROWS, _RULE),
)

SEVERITIES = {
    **dict.fromkeys(("off", "0", "none", "allow", "false", "silent", "suggestion", "information"), 0),
    **dict.fromkeys(("warn", "warning", "1", "basic"), 1),
    **dict.fromkeys(("error", "2", "deny", "forbid", "true", "standard"), 2),
    "strict": 3,
}
# Sections of shared files that go by another name.
TOOL_NAMES = {"eslintconfig": "eslint", "eslintignore": "ignore.paths", "c8": "nyc", "basedpyright": "pyright"}
# Exempting these loses nothing: they are built, fetched, or not code.
NOT_SOURCE = r"""(?ix)(?:^|[^a-z])(?:node_modules|dist|build|out|target|coverage|vendor|venv|tmp|temp|cache|generated
    |fixtures?|snap|snapshots|lock|changelog)(?:$|[^a-z])|(?:^|/)\.[a-z]|\.md$|TYPE_CHECKING|__main__|overload"""
