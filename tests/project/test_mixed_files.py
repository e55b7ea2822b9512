import json
import tomllib

import pytest

from ci_resolver.project.mixed_files import with_checks_of

RUST = "pub fn f() -> u8 {{\n    {}\n}}\n\n#[cfg(test)]\nmod tests {{\n    fn t() {{\n        {}\n    }}\n}}\n"
FILES = {
    "src/lib.rs": (RUST, str),
    "setup.cfg": ("[metadata]\nversion = {}\n[flake8]\nignore = {}\n", str),
    "web/package.json": ('{{"version": "{}", "scripts": {{"test": "{}"}}}}', json.loads),
    "pyproject.toml": ("[tool.poetry]\nversion = '{}'\n[tool.pytest.ini_options]\naddopts = '{}'\n", tomllib.loads),
    "tsconfig.json": ('{{"compilerOptions": {{"target": "{}", "strict": "{}"}}}}', json.loads),
}


@pytest.mark.parametrize("path", FILES)
def test_one_sides_product_takes_the_others_checks(path):
    template, parse = FILES[path]
    merged = with_checks_of(path, template.format("new", "new"), template.format("old", "old"))
    assert parse(merged) == parse(template.format("new", "old"))
    assert with_checks_of(path, template.format("new", "old"), template.format("old", "old")) == template.format(
        "new", "old"
    )


def test_a_manifest_that_cannot_be_read_is_left_to_its_tool():
    assert with_checks_of("package.json", "{", "{}") == "{"
