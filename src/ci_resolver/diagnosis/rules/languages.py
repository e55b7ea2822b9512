"""Haskell, Elixir, Erlang, Perl, R, Lua, Dart, OCaml, Julia and TeX."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "language-version",
        Class.COMPATIBILITY,
        Kind.CAUSE,
        r"but it has declared in its mix\.exs file it supports only|^Perl v[\d.]+ required--this is only|^ERROR: this R is version \S+ package"
        r"|^===> OTP release \S+ or later is required",
        matches=(
            "Perl v5.20.0 required--this is only v5.14.2, stopped",
            "===> OTP release 25 or later is required. Version in use: 24",
        ),
        ignores=("This is perl 5, version 30",),
    ),
    Rule(
        "haskell-unresolved",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^(?:Error: )?cabal(?:\.exe)?: Could not resolve dependencies|While constructing the build plan"
        r"|^(?:Error: )?\[Cabal-7107\]|^\[ERROR\] (?:No solution for|Package conflict!|No package named )|^\*\* \(Mix\) (?:Hex dependency resolution failed|Unknown package)|^===> (?:Failed to fetch|Package not found)"
        r"|^Error: (?:No results matching query were found|Could not satisfy dependency|Failed installing dependency)|^ERROR: (?:LoadError: )?Unsatisfiable requirements detected",
        matches=(
            "cabal: Could not resolve dependencies:",
            "===> Failed to fetch and copy dep: cart",
            "ERROR: Unsatisfiable requirements detected for package Cart",
        ),
        ignores=("Resolving dependencies...",),
    ),
    Rule(
        "haskell-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^\s*(?P<path>\S+\.l?hs):\(?(?P<line>\d+)[\d:,()-]*: error\b",
        matches=("src/Cart.hs:7:3-9: error: [GHC-88464]",),
        ignores=("src/Cart.hs:7:3: warning: [-Wunused-imports]",),
    ),
    Rule(
        "haskell-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^[1-9]\d* out of \d+ tests failed|^Test suite \S+: FAIL|^\s*\*\*\* Failed! ",
        matches=("1 out of 9 tests failed (0.01s)",),
        ignores=("Test suite cart: PASS",),
    ),
    Rule(
        "beam-compile",
        Class.BUILD,
        Kind.CAUSE,
        r"^\*\* \((?:CompileError|SyntaxError|TokenMissingError)\)|^== Compilation error in|^===> Compiling \S+ failed|^(?P<path>\S+\.erl):(?P<line>\d+):(?:\d+:)? (?:syntax error|function \S+ undefined|variable '\w+' is unbound)",
        matches=("** (CompileError) lib/cart.ex:7: undefined function total/0",),
        ignores=("Compiling 3 files (.ex)",),
    ),
    Rule(
        "beam-format",
        Class.LINT,
        Kind.CAUSE,
        r"mix format failed due to --check-formatted"
        r"|^\*\* \(Mix\) .*(?:Unused dependencies in mix\.lock|mix\.lock is out of date)|^┃ \[[CDFRW]\] ",
        matches=(
            "** (Mix) mix format failed due to --check-formatted.",
            "┃ [R] → Modules should have a @moduledoc tag.",
        ),
        ignores=("mix format --check-formatted",),
    ),
    Rule(
        "beam-test-cause",
        Class.TEST,
        Kind.CAUSE,
        r"^\s+(?:Assertion with \S+|match \(=\)) failed|\.\.\.\*failed\*$",
        matches=("     Assertion with == failed",),
        ignores=("     code:  assert total == 4",),
    ),
    Rule(
        "beam-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^(?:\d+ (?:doctests?|propert(?:y|ies)), )*\d+ tests?, [1-9]\d* failures?|^\s*Failed: [1-9]\d*\. +Skipped: ",
        matches=("9 tests, 1 failure",),
        ignores=("9 tests, 0 failures",),
    ),
    Rule(
        "perl-test-failed",
        Class.TEST,
        Kind.CAUSE,
        r"^\s*# +Failed test (?:'(?P<test>.*)'|at |\()",
        matches=("#   Failed test 'adds up'",),
        ignores=("# Looks like you planned 3 tests",),
    ),
    Rule(
        "perl-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^Result: FAIL|^Failed \d+/\d+ (?:subtests|test programs)|^Dubious, test returned|# Looks like you failed \d+ tests?",
        matches=("Result: FAIL",),
        ignores=("Result: PASS",),
    ),
    Rule(
        "perl-module-missing",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"Can't locate (\S+\.pm) in @INC|^! (?:Installing \S+ failed|Couldn't find module or a distribution)"
        r"|^! (?:Finding \S+ on \S+ failed|Download \S+ failed|Bailing out the installation)",
        matches=(
            "Can't locate Cart.pm in @INC (you may need to install the Cart module)",
            "! Bailing out the installation for Cart-1.0.",
        ),
        ignores=("Successfully installed Cart-1.0",),
    ),
    Rule(
        "perl-syntax",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?:syntax error|Global symbol .*) at (?P<path>\S+) line (?P<line>\d+)",
        matches=('syntax error at lib/Cart.pm line 7, near "}"',),
        ignores=("Use of uninitialized value at lib/Cart.pm line 7.",),
    ),
    Rule(
        "r-package-missing",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^ERROR: dependenc(?:y|ies) .* not available|there is no package called|^Packages? (?:required|suggested) but not available|Could not solve package dependencies",
        matches=("ERROR: dependency ‘cart’ is not available for package ‘shop’",),
        ignores=("* checking package dependencies ... OK",),
    ),
    Rule(
        "r-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^\s*(?:──|--) (?:\d+\. )?(?:Failure|Error)(?::| \()",
        matches=("── Failure (test-cart.R:3:3): adds up ──",),
        ignores=("── Skipped tests ──",),
    ),
    Rule(
        "r-check-problem",
        Class.BUILD,
        Kind.CAUSE,
        r"^\* checking .* \.\.\.(?: \[.*\])? ERROR$|^Quitting from lines |^ERROR: (?:compilation|lazy loading|configuration) failed for package",
        matches=("* checking examples ... ERROR",),
        ignores=("* checking examples ... OK",),
    ),
    Rule(
        "r-check-warning",
        Class.BUILD,
        Kind.HINT,
        r"^\* checking .* \.\.\.(?: \[.*\])? WARNING$",
        matches=("* checking Rd files ... WARNING",),
        ignores=("* checking Rd files ... OK",),
    ),
    Rule(
        "script-error",
        Class.UNKNOWN,
        Kind.CAUSE,
        r"^Error in \S.* : |^lua(?:jit|[\d.]*): \S+:\d+: |^ERROR: LoadError: |^\*\* \(\w+Error\) ",
        matches=("lua: cart.lua:7: attempt to index a nil value",),
        ignores=("lua cart.lua",),
    ),
    Rule(
        "busted-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:Failure|Error) (?:->|→) (?P<path>\S+) @ (?P<line>\d+)",
        matches=("Failure -> spec/cart_spec.lua @ 7",),
        ignores=("Pending -> spec/cart_spec.lua @ 7",),
    ),
    Rule(
        "other-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^\s*\[-\] (?P<test>\S.*?) [\d.]+m?s(?: \(\S+\))?$|^Found errors in \S+:$"
        r"|^%%% \w+ ==> \S+: FAILED|^\w+_SUITE:\w+ failed on line \d+|^\*\*\* FAILED (?:test case|\{)"
        r"|^\[ +(?:FAILED|ERROR) +\] \S+\.lua(?::| @ )\d+|^(?:FAILED|ERROR) +\S+\.lua @ \d+"
        r"|^\s*(?:>> |Test failed: .*Failed assertion|Failed assertion: )(?:Message|Actual|expected)|^Testing \S+ \.*F[.F]*$"
        r"|^\s*\[FAIL\] +\S|^test \S+ +\.\.\. FAILED +\d+ ms|^not ok \d+ +[-+] \S+ +\d+ ms|^\S.* \| FAIL \|$|^\s*\[err\]: .* in \S+\.tcl",
        matches=(
            "  [-] adds up 12ms (10ms|2ms)",
            "Found errors in Test_total():",
            "%%% cart_SUITE ==> total: FAILED",
            "[  FAILED  ] spec/cart_spec.lua @ 7: adds up",
            ">> Message: the total is 4",
            "Cart adds up      | FAIL |",
        ),
        ignores=("  [+] adds up 12ms (10ms|2ms)",),
    ),
    Rule(
        "quality-regressed",
        Class.TEST,
        Kind.CAUSE,
        r"""^[^$+"'#]*(?:[Pp]erformance|[Bb]enchmark|[Aa]ccuracy) regressions? (?:was |were )?(?:detected|found)(?:[:!]| in | for )"""
        r"""|^[^$+"'#]*[Cc]overage .*(?:is (?:below|less than|lower than) (?:the )?(?:minimum|threshold|required|\d)|does not meet)"""
        r"|^# :warning: \*\*Performance Alert|^\S+ +(?:FAIL|REGRESSED): +accuracy=|[1-9]\d* models? (?:have|has) (?:accuracy status )?regressed"
        r"|^Snapshot test failed|^snapshot assertion for '.*' failed",
        matches=(
            "Performance regression detected: total is 20% slower",
            "Line coverage 71% is below the threshold of 80%",
            "cart_model    FAIL:     accuracy=fail_accuracy, expected=pass",
            "snapshot assertion for 'total' failed in line 7",
        ),
        ignores=("No performance regressions detected.",),
    ),
    Rule(
        "dart-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^\s*error (?:•|-) .* (?:•|-) (?P<code>[a-z_]+)$",
        matches=("  error • Undefined name 'total' • lib/cart.dart:7:3 • undefined_identifier",),
        ignores=("No issues found!",),
    ),
    Rule(
        "dart-lint",
        Class.LINT,
        Kind.HINT,
        r"^\s*(?:info|warning) (?:•|-) .* (?:•|-) (?P<code>[a-z_]+)$|^Changed \S+\.dart$",
        matches=("   info • Unused import • lib/cart.dart:1:8 • unused_import",),
        ignores=("Analyzing cart...",),
    ),
    Rule(
        "dart-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^\d+:\d+ \+\d+(?: ~\d+)? -\d+: (?P<test>.+) \[E\]$",
        matches=("00:01 +2 -1: cart adds up [E]",),
        ignores=("00:01 +3: All tests passed!",),
    ),
    Rule(
        "ocaml-error",
        Class.BUILD,
        Kind.CAUSE,
        r'^Error: (?:Unbound (?:value|module|constructor|type)|This expression has type|Signature mismatch|Library ".*" not found)|^Error \(warning \d+',
        matches=("Error: Unbound value total",),
        ignores=("Warning 26: unused variable total.",),
    ),
    Rule(
        "julia-test-failed",
        Class.TEST,
        Kind.CAUSE,
        r"^(?:(?P<test>.+): )?(?:Test Failed|Error During Test) at (?P<path>[^\s:]+):(?P<line>\d+)",
        matches=("cart: Test Failed at test/runtests.jl:7",),
        ignores=("Test Summary: | Pass  Total",),
    ),
    Rule(
        "tex-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?:!|\S+\.tex:\d+:) (?:LaTeX Error|Package \w+ Error|Undefined control sequence|Missing \S+ inserted|Emergency stop|I can't find file)",
        matches=("! Undefined control sequence.",),
        ignores=("LaTeX Warning: Reference undefined",),
    ),
    Rule(
        "other-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"Some tests (?:failed\.|did not pass)|^\s*\[ FAIL [1-9]\d* \| WARN|^\d+ success(?:es)? / (?:[1-9]\d* failures?|0 failures / [1-9])"
        r"|^Tests Passed: \d+, Failed: [1-9]|^TEST FAILURE$|^Failed [1-9]\d* tests?\. Passed|TEST COMPLETE, \d+ ok, [1-9]\d* failed"
        r"|^Warning: [1-9]\d*/\d+ assertions failed|^\d+ tests completed with [1-9]\d* failed|^Error: Test failures$|^ ?[1-9]\d* of \d+ tests failed"
        r"|^(?:Error: |ERROR: )?(?:Unit |Integration )?[Tt]ests failed(?:[.!]?$|: [1-9])|^The following tests failed",
        matches=(
            "[ FAIL 1 | WARN 0 | SKIP 0 | PASS 8 ]",
            "Tests Passed: 8, Failed: 1, Skipped: 0",
            "Warning: 1/9 assertions failed (12ms)",
            "Error: Tests failed",
        ),
        ignores=(
            "[ FAIL 0 | WARN 0 | SKIP 0 | PASS 9 ]",
            "Tests failed: 0",
        ),
    ),
    Rule(
        "other-tests-passed",
        Class.TEST,
        Kind.SUCCESS,
        r"^Result: PASS$|^All \d+ tests passed|: All tests passed!$|^\d+ tests?, 0 failures|^Status: OK$",
        matches=("Result: PASS",),
        ignores=("Result: FAIL",),
    ),
)
