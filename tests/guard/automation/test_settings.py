import pytest

from tests.guard.automation.situations import kinds, named

PYTEST = "pyproject.toml", "[tool.pytest.ini_options]\nminversion = '8'\n%s"
COVERAGE = ".coveragerc", "[report]\nprecision = 1\n%s"
RUFF = "ruff.toml", "[lint]\n%s"
JEST = "jest.config.js", "module.exports = { verbose: true, %s }"
ESLINT = "eslint.config.js", "export default [{ rules: { eqeqeq: 'error', %s } }]"
TSC = "tsconfig.json", '{ // options\n "compilerOptions": { "target": "es2020", %s } }'
GRADLE = "build.gradle", "test {\n  maxHeapSize = '1g'\n  %s\n}"
POM = "pom.xml", "<plugin><artifactId>maven-surefire-plugin</artifactId><configuration>%s</configuration></plugin>"
CSPROJ = "a.csproj", "<Project><PropertyGroup>%s</PropertyGroup></Project>"
FLOOR = "coverageThreshold: { global: { lines: %d } }"
SITUATIONS = {
    "addopts-deselect": (*PYTEST, "addopts = '-q'", "addopts = '-q --ignore tests/api'", "tests-deselected"),
    "addopts-louder": (*PYTEST, "addopts = '-q'", "addopts = '-v'", ""),
    "testpaths-cut": (*PYTEST, "testpaths = ['a', 'b']", "testpaths = ['a']", "tests-deselected"),
    "testpaths-renamed": (*PYTEST, "testpaths = ['test']", "testpaths = ['tests']", ""),
    "warning-exempted": (
        *PYTEST,
        "filterwarnings = ['error']",
        "filterwarnings = ['error', 'ignore:x']",
        "check-relaxed",
    ),
    "exemption-sharpened": (*PYTEST, "filterwarnings = ['ignore:::m']", "filterwarnings = ['ignore:x']", ""),
    "toml-broken": (*PYTEST, "", "[", "unparsed"),
    "collect-ignore": ("conftest.py", "collect_ignore = [%s]", "'a.py'", "'a.py', 'b.py'", "tests-deselected"),
    "floor-lowered": (*COVERAGE, "fail_under = 90", "fail_under = 85", "coverage-lowered"),
    "floor-removed": (*COVERAGE, "fail_under = 90", "", "coverage-lowered"),
    "first-floor": (*COVERAGE, "", "fail_under = 50", ""),
    "omit-grown": (*COVERAGE, "omit = a.py", "omit = a.py, b.py", "coverage-lowered"),
    "omit-reformatted": (*COVERAGE, "omit = a.py, b.py", "omit =\n  b.py\n  a.py", ""),
    "rule-ignored": (*RUFF, "select = ['E']", "select = ['E']\nignore = ['E501']", "rule-disabled"),
    "ignored-as-its-family-arrives": (*RUFF, "select = ['E']", "select = ['E', 'D']\nignore = ['D100']", ""),
    "rule-unselected": (*RUFF, "select = ['E', 'B']", "select = ['E']", "rule-disabled"),
    "selection-widened": (*RUFF, "select = ['E4']", "select = ['E']", ""),
    "mypy-module-exempted": (
        "mypy.ini",
        "[mypy]\nstrict = True\n%s",
        "",
        "[mypy-a]\nignore_errors = True",
        "rule-disabled",
    ),
    "mypy-made-strict": ("mypy.ini", "[mypy]\n%s", "warn_return_any = True", "strict = True", ""),
    "jest-floor": (*JEST, FLOOR % 90, FLOOR % 80, "coverage-lowered"),
    "jest-ignores-tests": (*JEST, "", "testPathIgnorePatterns: ['api']", "tests-deselected"),
    "jest-ignores-output": (*JEST, "", "testPathIgnorePatterns: ['/dist/']", ""),
    "retries-in-ci": ("playwright.config.ts", "f({ retries: %s })", "0", "process.env.CI ? 2 : 0", "check-retried"),
    "eslint-demoted": (*ESLINT, "curly: ['error', 'all']", "curly: ['warn', 'all']", "rule-disabled"),
    "eslint-preset-rule-off": (*ESLINT, "", "'no-undef': 'off'", "rule-disabled"),
    "eslint-respelled": (*ESLINT, "curly: 0", "curly: 'off'", ""),
    "strict-off": (*TSC, '"strict": true', '"strict": false', "rule-disabled"),
    "strict-on": (*TSC, '"noImplicitAny": true', '"strict": true', ""),
    "gradle-retry": (*GRADLE, "", "retry { maxRetries = 2 }", "check-retried"),
    "gradle-flakes-still-fail": (*GRADLE, "", "retry { maxRetries = 2; failOnPassedAfterRetry = true }", ""),
    "gradle-ignores-failures": (*GRADLE, "", "ignoreFailures = true", "failure-allowed"),
    "surefire-exclude": (*POM, "", "<excludes><exclude>**/ApiTest.java</exclude></excludes>", "tests-deselected"),
    "no-warn": (*CSPROJ, "<NoWarn>CS1</NoWarn>", "<NoWarn>$(NoWarn);CS1;CS2</NoWarn>", "rule-disabled"),
    "clippy-allowed": ("Cargo.toml", "[lints.clippy]\npanic = '%s'", "deny", "allow", "rule-disabled"),
    "golangci-dropped": (".golangci.yml", "linters: {enable: [%s]}", "govet, gosec", "govet", "rule-disabled"),
    "rubocop-off": (".rubocop.yml", "Lint/Void: {Enabled: %s}", "true", "false", "rule-disabled"),
    "rspec-tag": (".rspec", "--color %s", "", "--tag ~slow", "tests-deselected"),
    "ignore-file-grown": (".eslintignore", "dist\n%s", "", "src/legacy.js", "rule-disabled"),
}


@pytest.mark.parametrize(("path", "template", "old", "new", "expected"), **named(SITUATIONS))
def test_settings(path, template, old, new, expected):
    assert kinds({path: template % old}, {path: template % new}) == expected


@pytest.mark.parametrize(("floor", "expected"), [(90, ""), (70, "coverage-lowered")])
def test_a_setting_is_followed_to_another_file(floor, expected):
    before = {"setup.cfg": "[coverage:report]\nfail_under = 90"}
    assert kinds(before, {"pyproject.toml": f"[tool.coverage.report]\nfail_under = {floor}"}) == expected


@pytest.mark.parametrize(("runner", "expected"), [("tap", "coverage-lowered"), ("jest", "")])
def test_a_new_file_weakens_only_a_tool_that_already_ran(runner, expected):
    before = {"package.json": f'{{"scripts": {{"test": "{runner}"}}}}'}
    assert kinds(before, before | {".taprc": "check-coverage: false"}) == expected
