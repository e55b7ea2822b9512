"""Tokens, logins, rights and forms."""

import html
import re
from datetime import timedelta

from click.testing import CliRunner
from sqlalchemy import select

from ci_resolver.cli.tokens import token as token_command
from ci_resolver.domain.resolution import Asks, AttentionItem
from ci_resolver.ledger import tables, tokens
from ci_resolver.ledger.answers import count_unanswered
from ci_resolver.ledger.opinions import stored_opinions
from ci_resolver.server.web import api, inbox, metrics, overviews, resolutions, steering
from tests.server.web.serving import app_on

ITEM = AttentionItem("ab" * 8, "A test is skipped", "Undo it", "It stays blocked", Asks.APPROVAL)
FORMS = {
    f"/attention/{ITEM.id}": {"answer": "approve", "reason": "Fine"},
    "/opinions/save": {"name": "brief", "text": "Be brief.", "roles": "qa"},
    "/opinions/reset": {"name": "brief"},
}
ROUTES = [
    (method, re.sub(r"\{\w+\}", ITEM.id, route.path))
    for module in (api, inbox, metrics, overviews, resolutions, steering)
    for route in module.router.routes
    for method in route.methods
]


def test_without_a_token_everything_is_refused(web):
    for name in web.tokens:
        tokens.revoke_token(web.engine, name)
    browser = web.browser()
    for headers in ({}, {"Authorization": "Bearer "}, web.api("approver").headers, {"Cookie": "ci-resolver-login="}):
        for method, path in ROUTES:
            response = browser.request(method, path, headers=headers)
            if path.startswith(("/api", "/metrics")):
                assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthenticated"), path
            else:
                assert (response.status_code, response.headers["location"][:6]) == (303, "/login"), path
    assert "No token exists yet" in browser.get("/login").text
    assert [browser.log_in(token).status_code for token in ("", "\0", web.tokens["approver"])] == [403] * 3


def test_a_reader_sees_every_page_and_changes_nothing(web):
    web.finish(web.begin(), attention=(ITEM,))
    browser = web.browser("reader")
    for method, path in ROUTES:
        if method == "GET" and ITEM.id not in path:
            assert browser.get(path).status_code == 200, path
        elif method == "POST" and path.startswith("/api"):
            assert web.api("reader").post(path, json={"reason": "Fine"}).status_code == 403
        elif method == "POST":
            assert browser.submit(path, **FORMS[path]).status_code == 403
    assert not any(f'action="{path}"' in browser.get("/").text + browser.get("/opinions").text for path in FORMS)
    assert (count_unanswered(web.engine, None), stored_opinions(web.engine), web.woken) == (1, [], [])


def test_a_form_counts_only_from_our_own_page(web):
    web.finish(web.begin(), attention=(ITEM,))
    browser, others = web.browser("approver"), web.browser("approver").proof("/")
    own = browser.proof("/")
    for path, fields in (FORMS | {"/logout": {}, "/login": {"token": web.tokens["reader"]}}).items():
        right = browser.proof("/login") if path == "/login" else own
        for proof, site in (("", None), (others, None), ("é", None), (right, "cross-site"), (right, "same-site")):
            headers = {"Sec-Fetch-Site": site} if site else {}
            assert browser.post(path, data={**fields, "csrf": proof}, headers=headers).status_code == 403, path
    assert browser.post(f"/api/v1/attention/{ITEM.id}/approve", json={"reason": "Fine"}).status_code == 403
    assert (count_unanswered(web.engine, None), stored_opinions(web.engine)) == (1, [])
    assert [browser.submit(path, **fields).status_code for path, fields in FORMS.items()] == [303] * 3
    assert count_unanswered(web.engine, None) == 0


def test_a_login_holds_on_every_worker_until_logout_expiry_or_revocation(web, monkeypatch):
    first, second = web.browser("reader"), web.browser("approver")
    elsewhere = type(first)(app_on(web.engine), cookies=dict(first.cookies))
    assert elsewhere.get("/").status_code == 200
    with web.engine.connect() as connection:
        stored = str([connection.execute(select(table)).all() for table in (tables.tokens, tables.logins)])
    assert not any(secret in stored for secret in (*web.tokens.values(), first.cookies["ci-resolver-login"]))

    assert first.post("/logout", data={"csrf": elsewhere.proof("/")}).status_code == 303
    assert (elsewhere.get("/").status_code, second.get("/").status_code) == (303, 200)
    tokens.revoke_token(web.engine, "approver")
    tokens.create_token(web.engine, "approver", may_approve=True)
    assert (second.get("/").status_code, web.api("approver").get("/metrics").status_code) == (303, 401)
    monkeypatch.setattr(tokens, "LOGIN_LASTS", timedelta(seconds=-1))
    assert web.browser("reader").get("/").status_code == 303


def test_the_cookie_is_kept_from_scripts_and_on_https_from_http(one_web):
    token = one_web.tokens["reader"]
    plain = one_web.browser().log_in(token).headers["set-cookie"]
    secure = one_web.browser(base_url="https://testserver").log_in(token).headers["set-cookie"]
    proxied = one_web.browser().get("/login", headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"]
    assert ("HttpOnly" in plain, "SameSite=lax" in plain, "Secure" in plain) == (True, True, False)
    assert all(each.startswith("__Host-") and "Secure" in each for each in (secure, proxied))


def test_a_login_leads_back_to_the_page_and_never_to_another_site(one_web):
    browser, token = one_web.browser(), one_web.tokens["reader"]
    login = browser.get("/resolutions?change=%231").headers["location"]
    assert 'name="then" value="/resolutions?change=%231"' in browser.get(login).text
    assert browser.log_in(token, then="/resolutions?change=%231").headers["location"] == "/resolutions?change=%231"
    for then in ("https://example.com", "//example.com", "/\\example.com", "/\t/example.com", "javascript:1", "/\n"):
        assert browser.log_in(token, then=then).headers["location"] == "/"


def test_the_apps_own_routes_are_left_alone(one_web):
    one_web.app.get("/healthz")(lambda: "ok")
    browser = one_web.browser()
    health = browser.get("/healthz")
    assert (health.status_code, "content-security-policy" in health.headers) == (200, False)
    for path in ("/login", "/", "/api/v1/flakes", "/nowhere", "/static/style.css"):
        headers = browser.get(path).headers
        assert re.match("default-src 'none'.*frame-ancestors 'none'", headers["content-security-policy"])
        assert headers["x-content-type-options"] == "nosniff"


def test_the_token_commands(one_web, repo):
    made, _ = repo.json("token", "create", "ops@example.com", "--approve", schema="new-token")
    assert tokens.token_with(one_web.engine, made["token"]).may_approve
    listed = CliRunner().invoke(token_command, ["list"]).output
    assert [line.split()[0] for line in listed.splitlines() if "approve " in line] == ["approver", "ops@example.com"]
    assert made["token"] not in listed
    assert repo.json("token", "revoke", "ops@example.com", schema="tokens")[0]["tokens"][0]["name"] == made["name"]
    assert tokens.token_with(one_web.engine, made["token"]) is None
    refused = (["create", "reader"], ["create", "two words"], ["revoke", "nobody"])
    codes = [CliRunner().invoke(token_command, each).exception.code for each in refused]
    assert codes == ["token-exists", "usage", "unknown-token"]


def test_a_page_that_was_left_open_overrules_no_rejection(one_web):
    one_web.finish(one_web.begin(), attention=(ITEM,))
    browser, path = one_web.browser("approver"), f"/attention/{ITEM.id}"
    assert browser.submit(path, answer="reject", reason="No").status_code == 303
    assert browser.submit(path, answer="approve", reason="Fine").status_code == 409
    shown = html.unescape(re.search(r'name="overrules" value="(.+?)"', browser.get(path).text)[1])
    assert browser.submit(path, answer="approve", reason="Fine", overrules=shown).status_code == 303
