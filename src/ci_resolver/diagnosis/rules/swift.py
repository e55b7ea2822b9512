"""Swift and Objective-C."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "swift-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"is using Swift tools version \S+ but the installed|in a future Xcode project file format|[Mm]odule compiled with Swift \S+ cannot be imported",
        matches=("error: package 'cart' is using Swift tools version 6.0.0 but the installed version is 5.9.0",),
        ignores=("Swift version 5.9",),
        advice="Select a newer Xcode or Swift toolchain.",
    ),
    Rule(
        "xcode-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r'Unable to find a (?:destination|device) matching the provided|xcode-select: error: |Could not find Xcode version|xcrun: error: (?:unable to find utility|SDK ".*" cannot be located)',
        matches=("xcodebuild: error: Unable to find a destination matching the provided destination specifier:",),
        ignores=('Available destinations for the "Cart" scheme:',),
        advice="Name an Xcode and a simulator that the runner has.",
    ),
    Rule(
        "code-signing",
        Class.PERMISSION,
        Kind.CAUSE,
        r"No (?:signing certificate|profiles for) .*found|requires a (?:development team|provisioning profile)|^Code ?Sign error: |errSecInternalComponent",
        matches=('error: No signing certificate "iOS Development" found',),
        ignores=("CodeSign build/Cart.app",),
    ),
    Rule(
        "xctest-assertion",
        Class.TEST,
        Kind.CAUSE,
        r"^\s*(?P<path>[^\s:]+):(?P<line>\d+): error: (?P<test>-\[.*?\]|\w+\.\w+) : |\bXCTAssert\w* failed|recorded an issue at ",
        matches=(
            'CartTests.swift:12: error: -[CartTests testTotal] : XCTAssertEqual failed: ("3") is not equal to ("4")',
        ),
        ignores=("Cart.swift:12:3: error: cannot find 'total' in scope",),
    ),
    Rule(
        "xcpretty-failure",
        Class.TEST,
        Kind.CAUSE,
        r"^  (?P<test>test\w+|\w+__\w+), \S",
        matches=("  testTotal, failed - the total is 3",),
        ignores=("    ✗ testTotal, failed - the total is 3",),
    ),
    Rule(
        "xctest-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^Test [Cc]ase '(?P<test>.+?)' failed"
        r"|^(?:✘|×) Test .* failed after [\d.]+ seconds",
        matches=(
            "Test Case '-[CartTests testTotal]' failed (0.01 seconds).",
            "✘ Test total() failed after 0.1 seconds with 1 issue.",
        ),
        ignores=("Test Case '-[CartTests testError]' passed (0.01 seconds).",),
    ),
    Rule(
        "xcpretty-crossed",
        Class.TEST,
        Kind.SUBJECT,
        r"^\s+(?:✗|✖) (?P<test>\w+), \S",
        matches=("    ✗ testTotal, failed - the total is 3",),
        ignores=("    ✓ testTotal (0.001 seconds)",),
    ),
    Rule(
        "xcode-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^\*\* TEST (?:EXECUTE )?FAILED \*\*|Executed \d+ tests?, with (?:\d+ tests? skipped and )?[1-9]\d* failures?|^Failing tests:",
        matches=("** TEST FAILED **",),
        ignores=("Executed 3 tests, with 0 failures (0 unexpected)",),
    ),
    Rule(
        "swiftlint",
        Class.LINT,
        Kind.CAUSE,
        r"(?P<path>[^\s:]+):(?P<line>\d+):(?:\d+:)? error: .* Violation: .*\((?P<code>\w+)\)$|^Done linting! Found \d+ violations?, [1-9]\d* serious"
        r"|\.swift:\d+:\d+: error: (?:\(\w+\) [A-Z]|\[[A-Z]\w+\] [a-z])|^Source input did not pass lint check",
        matches=(
            "Cart.swift:7:1: error: Line Length Violation: Line should be 120 characters or less (line_length)",
            "Cart.swift:7:1: error: (indent) Indent code in accordance with the scope level.",
        ),
        ignores=("Done linting! Found 2 violations, 0 serious in 9 files.",),
    ),
    Rule(
        "swift-style-warning",
        Class.LINT,
        Kind.HINT,
        r":\d+:(?:\d+:)? warning: (?:.* Violation: .*\(\w+\)$|\(\w+\) [A-Z]|\[[A-Z]\w+\] [a-z])"
        r"|\.swift:\d+:(?:\d+:)? [A-Z][\w ]+ Violation: .*\(\w+\)$",
        matches=(
            "Cart.swift:7:1: warning: Trailing Whitespace Violation: Lines should not have it (trailing_whitespace)",
            "⚠️  Cart.swift:7:1: Line Length Violation: Line should be short (line_length)",
        ),
        ignores=("Cart.swift:7:1: warning: variable 'total' was never used",),
    ),
    Rule(
        "xcode-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?:❌|⌦|\[x\])\S* +(?:(?P<path>\S+\.(?:swift|mm?|h|c)):(?P<line>\d+):\d+: |ld: |error: )|^xcodebuild: error: |^\s*- ERROR \| ",
        matches=("❌  Cart.swift:7:3: cannot find 'total' in scope",),
        ignores=("▸ Compiling Cart.swift",),
    ),
    Rule(
        "xcode-build-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"^\*\* (?:BUILD|ARCHIVE|TEST BUILD) FAILED \*\*|^The following build commands failed:|did not pass validation, due to",
        matches=("** BUILD FAILED **",),
        ignores=("** BUILD SUCCEEDED **",),
    ),
    Rule(
        "xcode-passed",
        Class.UNKNOWN,
        Kind.SUCCESS,
        r"^\*\* (?:BUILD|TEST|ARCHIVE) SUCCEEDED \*\*|Executed \d+ tests?, with 0 failures",
        matches=("** TEST SUCCEEDED **",),
        ignores=("** TEST FAILED **",),
    ),
    Rule(
        "pods-unresolved",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^\[!\] (?:CocoaPods could not find compatible|Unable to (?:find a specification|satisfy the following)|Error installing|CDN: )|error: Dependencies could not be resolved",
        matches=("[!] Unable to find a specification for `Cart`",),
        ignores=("[!] Automatically assigning platform `iOS`",),
    ),
)
