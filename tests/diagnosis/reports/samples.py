"""One small failing report in each format, and what must be read from it."""

import json
from dataclasses import dataclass

from ci_resolver.diagnosis import diagnose, read_report
from ci_resolver.domain.diagnosis import Counts, Frame

WORDS = "wanted 3 items, café had 4"


@dataclass(frozen=True)
class Sample:
    text: str
    test: str | None
    location: Frame
    counts: Counts | None = Counts(tests=3, failed=1, skipped=1)  # noqa: RUF009


def explain(report, **options):
    data = report.encode() if isinstance(report, str) else report
    return diagnose(b"", reports=[read_report(data, "out/report")], **options)


def document(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def stream(*events):
    return "".join(f"{each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}\n" for each in events)


def go(action, test=None, output=None, package="shop"):
    event = {"Action": action, "Package": package, "Test": test, "Output": output}
    return {key: value for key, value in event.items() if value}


def sarif(*results, tool="tidy", rules=(), **run):
    return document(
        {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": tool, "rules": rules}}, "results": results, **run}]}
    )


def dart_test(number, name, result="success", **ending):
    return (
        {"type": "testStart", "test": {"id": number, "name": name, "suiteID": 0}},
        {"type": "testDone", "testID": number, "result": result, **ending},
    )


DOTNET_STACK = "   at Shop.CartTest.Adds() in /build/a/CartTest.cs:line 14"
DOTNET_PLACE = Frame("/build/a/CartTest.cs", 14)
JS_STACK = f"Error: {WORDS}\n    at add (/build/a/cart.js:14:3)"
JS_PLACE = Frame("/build/a/cart.js", 14)
DART_START, DART_END = dart_test(2, "adds", "failure")
SARIF_PLACE = {"artifactLocation": {"uri": "file:///build/a/cart%20x.py"}, "region": {"startLine": 14}}

SAMPLES = {
    "junit": Sample(
        f"""<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="shop"><testcase classname="shop.CartTest" name="opens"/>
<testcase classname="shop.CartTest" name="adds"><failure message="{WORDS}">
java.lang.AssertionError: {WORDS}
\tat org.junit.Assert.fail(Assert.java:89)
\tat shop.CartTest.adds(CartTest.java:14)
</failure></testcase>
<testcase classname="shop.CartTest" name="waits" status="notrun"/></testsuite>
""",
        "shop.CartTest > adds",
        Frame("shop/CartTest.java", 14),
    ),
    "trx": Sample(
        f"""<TestRun xmlns="http://example.com/TeamTest"><Results>
<UnitTestResult testName="Rows" outcome="Failed"><InnerResults>
<UnitTestResult testName="Opens" outcome="Passed"/>
<UnitTestResult testId="a" testName="Adds" outcome="Failed"><Output><ErrorInfo>
<Message>{WORDS}</Message><StackTrace>{DOTNET_STACK}</StackTrace></ErrorInfo></Output></UnitTestResult>
</InnerResults></UnitTestResult><UnitTestResult testName="Waits" outcome="NotExecuted"/></Results>
<TestDefinitions><UnitTest id="a"><TestMethod className="Shop.CartTest, Shop"/></UnitTest></TestDefinitions>
<ResultSummary outcome="Failed"/></TestRun>
""",
        "Shop.CartTest > Adds",
        DOTNET_PLACE,
    ),
    "nunit2": Sample(
        f"""<test-results><test-suite success="False"><results>
<test-case name="Opens" executed="True" success="True"/><test-case name="Waits" executed="False"/>
<test-case name="Shop.Adds" executed="True" success="False"><failure>
<message><![CDATA[{WORDS}]]></message><stack-trace>{DOTNET_STACK}</stack-trace></failure></test-case>
</results></test-suite></test-results>
""",
        "Shop.Adds",
        DOTNET_PLACE,
    ),
    "nunit3": Sample(
        f"""<test-run><test-suite result="Failed" site="Child"><failure><message>A child failed</message></failure>
<test-case name="Opens" result="Passed"/><test-case name="Waits" result="Inconclusive"/>
<test-case name="Adds" fullname="Shop.Adds" result="Failed"><failure>
<message>{WORDS}</message><stack-trace>{DOTNET_STACK}</stack-trace></failure></test-case>
</test-suite></test-run>
""",
        "Shop.Adds",
        DOTNET_PLACE,
    ),
    "xunit": Sample(
        f"""<assemblies><assembly><errors/><collection>
<test name="Opens" result="Pass"/><test name="Waits" result="NotRun"/>
<test name="Shop.Adds" type="Shop" result="Fail" source-file="/build/a/CartTest.cs" source-line="14"><failure>
<message>{WORDS}</message></failure></test>
</collection></assembly></assemblies>
""",
        "Shop > Adds",
        DOTNET_PLACE,
    ),
    "go": Sample(
        stream(
            "go: downloading example.com/cart v1.0.0",
            go("pass", "TestOpens"),
            go("run", "TestAdds"),
            go("output", "TestAdds", "    cart_test.go:9: starting\n"),
            "not an event",
            go("output", "TestAdds", f"    cart_test.go:14: {WORDS}\n"),
            go("fail", "TestAdds"),
            go("skip", "TestWaits"),
            go("fail"),
        ),
        "shop > TestAdds",
        Frame("cart_test.go", 14),
    ),
    "tap": Sample(
        f"""TAP version 14
# Subtest: cart
    ok 1 - opens \\# SKIP is part of the name
    not ok 2 - adds
      ---
      message: '{WORDS}'
      at:
        file: /build/a/cart.js
        line: 14
      output: |
        not ok 9 - only quoted
      ...
    not ok 3 - waits # todo later
    1..3
not ok 1 - cart
1..1
""",
        "cart > adds",
        JS_PLACE,
    ),
    "ctrf": Sample(
        document(
            {
                "results": {
                    "tool": {"name": "runner"},
                    "tests": [
                        {"name": "opens", "status": "passed"},
                        {"name": "adds", "suite": ["cart"], "status": "failed", "trace": JS_STACK},
                        {"name": "waits", "status": "pending"},
                    ],
                }
            }
        ),
        "cart > adds",
        JS_PLACE,
    ),
    "mocha": Sample(
        document(
            {
                "stats": {"passes": 1, "pending": 1},
                "passes": [{"title": "opens"}],
                "pending": [{"title": "waits"}],
                "failures": [{"fullTitle": "cart adds", "err": {"stack": JS_STACK}}],
            }
        ),
        "cart adds",
        JS_PLACE,
    ),
    "jest": Sample(
        document(
            {
                "numTotalTests": 3,
                "testResults": [
                    {
                        "status": "failed",
                        "assertionResults": [
                            {"title": "opens", "status": "passed"},
                            {"title": "adds", "status": "failed", "failureMessages": [JS_STACK]},
                            {"title": "waits", "status": "todo"},
                        ],
                    }
                ],
            }
        ),
        "adds",
        JS_PLACE,
    ),
    "rspec": Sample(
        document(
            {
                "examples": [
                    {"id": "1", "status": "passed"},
                    {"id": "2", "status": "pending"},
                    {
                        "full_description": "Cart adds",
                        "status": "failed",
                        "exception": {"message": WORDS, "backtrace": ["/x/gems/a.rb:1:in `b'", "./cart.rb:14:in `c'"]},
                    },
                ]
            }
        ),
        "Cart adds",
        Frame("cart.rb", 14),
    ),
    "dart": Sample(
        stream(
            {"protocolVersion": "0.1.1", "type": "start"},
            *dart_test(0, "loading", hidden=True),
            *dart_test(1, "opens"),
            DART_START,
            {"type": "error", "testID": 2, "error": WORDS, "stackTrace": "test/cart_test.dart 14:3  main\n"},
            DART_END,
            *dart_test(3, "waits", skipped=True),
            {"type": "done", "success": False},
        ),
        "adds",
        Frame("test/cart_test.dart", 14),
    ),
    "sarif": Sample(
        sarif({"ruleId": "T1", "message": {"text": WORDS}, "locations": [{"physicalLocation": SARIF_PLACE}]}),
        None,
        Frame("/build/a/cart x.py", 14),
        counts=None,
    ),
}
