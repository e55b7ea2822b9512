from dataclasses import dataclass

import pytest

from ci_resolver.domain.checks import Check
from ci_resolver.domain.diagnosis import FailureClass, LogLine, Symptom
from ci_resolver.triage.releases import lags_behind, lags_in


@dataclass
class Files:
    paths: dict

    def read(self, path):
        return self.paths.get(path)


TAGS = ["v1.9.0", "v1.10.0", "v2.0.0-rc.1", "v2.0.0rc2", "nightly", "api-v3.1.0", "@shop/web@4.0.1", "charts/db/v0.5.0"]


@pytest.mark.parametrize(
    ("path", "text", "line", "released"),
    [
        ("VERSION", "v1.9.0\r\n", 1, "1.10.0"),
        ("package.json", '{"name": "shop", "version": "1.9.0"}', 1, "1.10.0"),
        ("pyproject.toml", '[tool.x]\nversion = "9"\n[project]\nname = "shop"\nversion = "1.10.0rc1"\n', 5, "1.10.0"),
        ("crates/api/Cargo.toml", '[package]\nname = "shop-api"\nversion = "3.0.0"\n', 3, "3.1.0"),
        ("apps/site/package.json", '{\n  "name": "@shop/web",\n  "version": "4.0.0"\n}', 3, "4.0.1"),
        ("charts/db/Chart.yaml", "apiVersion: v2\nname: store\nversion: 0.4.0\n", 3, "0.5.0"),
        ("VERSION", "1.10.0", None, None),
        ("VERSION", "1.11.0", None, None),
        ("pyproject.toml", '[project]\ndynamic = ["version"]\n[tool.x]\nversion = "1.0"\n', None, None),
    ],
)
def test_only_a_file_behind_its_newest_release_lags(path, text, line, released):
    assert [(lag.line, lag.released) for lag in lags_in(Files({path: text}), TAGS)] == [(line, released)] * bool(line)


@pytest.mark.parametrize(
    ("files", "error", "expected"),
    [
        ({"VERSION": "2.0.0", "docs/package.json": '{"version": "0.0.0"}'}, "VERSION 2.0.0 is not tag v1.10.0", []),
        ({"Chart.yaml": "version: 0.1.0\nappVersion: 1.9.0\n"}, "appVersion 1.9.0 is not tag v1.10.0", [2]),
        ({"VERSION": "1.9.0"}, "VERSION does not match the tag v1.10.0", [1]),
    ],
)
def test_the_fix_is_for_the_version_that_the_error_is_about(files, error, expected):
    symptom, check = Symptom(FailureClass.RELEASE, "rule", LogLine(1, error)), Check("release", (), "here")
    assert [lag.line for lag in lags_behind(symptom, check, lags_in(Files(files), TAGS))] == expected
