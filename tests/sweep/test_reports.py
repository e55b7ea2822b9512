from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ci_resolver.domain.sweep import KnownIssue
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.sweeping import latest_sweeps, save_sweep
from ci_resolver.sweep.page import as_fragment
from ci_resolver.sweep.views import as_markdown
from tests.sweep.weeks import flake, swept, timed

MARKUP = ["<script>a</script><img src=x>", "` ``` [a](https://example.com) @all", "a\n\n```\n# b\n<hr>\x1b[2J"]


def week_with(text, url="javascript:void(0)"):
    runs = flake(f"test_it[{text}]", source=text) + timed([550] * 3, check=text, limit=600)
    key = swept(runs).findings[0].key
    return replace(swept(runs, issues=[KnownIssue("1", (key,), url=url)], unread=[text]), branch=text.split("\n")[0])


def tags_in(html):
    return [each.tag for each in ElementTree.fromstring(f"<all>{html.replace('<br>', '')}</all>").iter()]


@pytest.mark.parametrize("text", MARKUP)
@pytest.mark.parametrize(
    "as_html",
    [
        pytest.param(as_fragment, id="page"),
        pytest.param(lambda sweep: MarkdownIt().render(as_markdown(sweep)), id="markdown"),
        pytest.param(lambda sweep: MarkdownIt().render(sweep.issue.body), id="issue"),
    ],
)
def test_names_stay_text(as_html, text):
    html = as_html(week_with(text))
    assert tags_in(html) == tags_in(as_html(week_with("plain", url="")))
    assert f"test_it[{text[0].replace('<', '&lt;')}" in html and "\x1b" not in html


def test_each_repository_keeps_its_latest_sweep(any_database):
    engine, first = open_database(state_home()), week_with("é")
    other, second = replace(first, repository="other"), swept(flake())
    for sweep in (first, other, second):
        save_sweep(engine, sweep)
    assert {each.repository: each for each in latest_sweeps(engine)} == {"other": other, first.repository: second}
