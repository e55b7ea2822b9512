"""The manual and the published schemas keep up with the code."""

import json
import re

import click
import pytest

from ci_resolver.cli.shared import app
from ci_resolver.commands.schemas import SHAPES, json_schema
from tests.release.installs import ROOT

PAGES = {path: path.read_text() for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
CONFIGURATION = PAGES[ROOT / "docs/configuration.md"]


def links_in(path):
    """Those to our own files, as (file, anchor)."""
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(PAGES[path]))
    return [((path.parent / name).resolve() if name else path, anchor) for name, anchor in targets]


def prose(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def anchors_in(path):
    headings = re.findall(r"^#+ (.*)", prose(PAGES[path]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_under(group, prefix=""):
    for name, command in group.commands.items():
        yield prefix + name, command
        if isinstance(command, click.Group):
            yield from commands_under(command, f"{prefix}{name} ")


def test_the_published_schemas_are_todays():
    published = {path.stem: json.loads(path.read_text()) for path in ROOT.glob("schemas/*.json")}
    assert published == {name: json_schema(name) for name in SHAPES}, "run `make schemas`"


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_in(page)
        if not target.exists() or (anchor and anchor not in anchors_in(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(PAGES) - {target for target, _ in links_in(ROOT / "README.md")} == {ROOT / "README.md"}


@pytest.mark.parametrize("name", dict(commands_under(app)))
def test_a_command_is_listed_with_its_flags_and_no_others(name):
    command = dict(commands_under(app))[name]
    rows = re.findall(r"^\| (`.*?`) \|", PAGES[ROOT / "docs/commands.md"], re.MULTILINE)
    usages = [usage for row in rows for usage in re.findall("`(.*?)`", row) if f"{usage} ".startswith(f"{name} ")]
    own = [usage for usage in usages if not re.match(f"{name} [a-z]", usage)]
    flags = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}
    assert usages and set(re.findall(r"--[\w-]+", " ".join(own))) == flags - {"--format"}


def test_every_setting_is_on_the_configuration_page_or_one_that_it_links_to():
    schema = json_schema("settings")
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table.get("properties", ())}
    text = CONFIGURATION + "".join(PAGES.get(target, "") for target, _ in links_in(ROOT / "docs/configuration.md"))
    assert not [key for key in keys if not re.search(rf"`{key}`|\b{key} = |[\[.]{key}\]", text)]


def test_every_variable_of_ours_is_on_the_configuration_page():
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*") if path.suffix in (".py", ".yml"))
    assert not {name for name in re.findall(r"\bCI_RESOLVER_[A-Z_]+", source) if f"`{name}`" not in CONFIGURATION}
