"""What the pages say, where no browser is needed to tell."""

import re

import pytest

from ci_resolver.domain.agents import Role
from ci_resolver.domain.resolution import Issue
from ci_resolver.domain.tasks import Hint, Notes, TaskKind
from ci_resolver.ledger import tasks
from ci_resolver.ledger.opinions import stored_opinions
from ci_resolver.render.log_window import window_at
from ci_resolver.settings.policy import OpinionSettings, PolicySettings
from ci_resolver.settings.schema import Settings
from tests.server.web.serving import app_on


def test_opinions_are_edited_switched_off_added_and_reset(web):
    own = OpinionSettings(name="house style", text="Keep it <short>.")
    web.app = app_on(web.engine, Settings(opinions=[own]))
    browser = web.browser("approver")
    browser.submit("/opinions/save", name="first-error", text="Look\r\nup.\0", roles=["qa", "builder"], enabled="true")
    browser.submit("/opinions/save", name=own.name, text=own.text, roles="qa")
    assert stored_opinions(web.engine) == [
        OpinionSettings(name="first-error", text="Look\nup.", roles=[Role.QA, Role.BUILDER]),
        OpinionSettings(name=own.name, text=own.text, roles=[Role.QA], enabled=False),
    ]
    good = {"name": "new", "text": "Words.", "roles": "qa", "new": "true"}
    for bad in ({"text": " "}, {"text": "x" * 4001}, {"name": "\0"}, {"name": "code-or-test"}, {"roles": "boss"}):
        assert browser.submit("/opinions/save", **good | bad).status_code == 400
    browser.submit("/opinions/save", **good)
    browser.submit("/opinions/reset", name="first-error")
    assert [each.name for each in stored_opinions(web.engine)] == [own.name, "new"]
    assert all(words in browser.get("/opinions").text for words in ("first real error", "Keep it &lt;short&gt;."))


@pytest.mark.parametrize(
    ("url", "is_link"), [("https://example.com/1", True), ("javascript:alert(1)//http://a", False)]
)
def test_only_a_web_address_becomes_a_link(one_web, url, is_link):
    resolution, issues = one_web.begin(url=url), (Issue("key", "Red", "", (), "1", url=url),)
    one_web.finish(resolution, issues=one_web.ledger.file_issues(resolution, issues))
    browser = one_web.browser("reader")
    incident = re.search(r"/incidents/\w+", browser.get("/incidents").text)[0]
    pages = browser.get(f"/resolutions/{resolution.id}").text + browser.get(incident).text
    assert pages.count(f'href="{url}"') == 3 * is_link


def test_the_policy_is_the_operators_or_that_of_a_repositorys_latest_resolution(one_web):
    one_web.app = app_on(one_web.engine, Settings(policy=PolicySettings(fix_attempts=1)))
    one_web.begin()
    pages = [
        one_web.browser("reader").get("/policy", params={"repository": it}) for it in ("", one_web.repository, "x")
    ]
    assert [re.findall(r"Fix attempts a check</dt><dd>(\d)", page.text) for page in pages] == [["1"], ["3"], []]


def test_what_the_service_is_stuck_on_comes_first(one_web):
    tasks.ask(one_web.engine, one_web.repository, [Hint(TaskKind.PULL, "7"), Hint(TaskKind.PULL, "8")])
    stuck = next(each for each in tasks.unsettled(one_web.engine) if each.name == "8")
    turn = tasks.claim(one_web.engine, stuck, "worker")
    tasks.release(one_web.engine, turn, Notes(failures=3, problem="the forge said <no>"), None)
    assert re.search(r"(?s)pull #8.*said &lt;no&gt;.*3 times.*pull #7", one_web.browser("reader").get("/work").text)


@pytest.mark.parametrize("line", [1, 101, 102, 11_111, 39_999, 10**9])
def test_a_window_holds_the_lines_that_it_numbers(line):
    window = window_at(b"\r\n".join(b"%d" % n + b" " * (70_000 * (n == 5)) for n in range(1, 40_001)), line)
    assert (window.total, len(window.lines)) == (40_000, 500)
    assert all(each.text.split()[0] == str(each.line) and len(each.text) < 2100 for each in window.lines)
    assert min(line, 40_000) in [each.line for each in window.lines]


@pytest.mark.parametrize(("log", "texts"), [(b"", []), (b"Deleted.\n", ["Deleted."]), (b"\n\x1b[1ma", ["", "a"])])
def test_a_short_log_is_shown_whole_wherever_its_error_was(log, texts):
    assert [each.text for each in window_at(log, 812).lines] == texts
