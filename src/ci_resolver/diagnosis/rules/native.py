"""C and C++, with their build systems and test runners."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "clang-lint",
        Class.LINT,
        Kind.CAUSE,
        r"^(?P<path>[^\s:]+):(?P<line>\d+):\d+: (?:(?:error|warning): code should be clang-formatted|error: .*\[(?P<code>(?:bugprone|clang-analyzer|cppcoreguidelines|modernize|readability|performance|misc|google|cert)-[\w.-]+))|^\S+:\d+: .*\[\w+/\w+\] \[\d\]$"
        r"|^\S+:\d+:\d+: error: .*,-warnings-as-errors\]$",
        matches=(
            "cart.c:3:9: error: code should be clang-formatted [-Wclang-format-violations]",
            "cart.cc:7:3: error: use auto [hicpp-use-auto,-warnings-as-errors]",
        ),
        ignores=("cart.c:3:9: error: expected ';'",),
    ),
    Rule(
        "native-expectation",
        Class.TEST,
        Kind.CAUSE,
        r'^(?:\d+: )?(?P<path>[^\s:]+):(?P<line>\d+): (?:fatal )?error: (?:in "|Value of: |Expected(?: equality of|: \())',
        matches=("cart.cpp:7: error: Expected equality of these values:",),
        ignores=("cart.cpp:7: error: expected ';' before '}' token",),
    ),
    Rule(
        "compiler-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^\s*(?P<path>(?:[A-Z]:)?[^\s:]+):(?P<line>\d+):(?:\d+:)? (?:fatal )?(?:error|Error): (?:.*\[(?P<code>-W[^\]]+)\]$)?|^\S*(?:gcc|g\+\+|cc|c\+\+|clang|cc1|cc1plus)(?:-\d+)?: (?:fatal )?error: (?:unrecognized|unknown|no such|unsupported|invalid)|internal compiler error: ",
        matches=(
            "cart.c:3:10: fatal error: cart.h: No such file or directory",
            "Cart.java:7: error: cannot find symbol",
        ),
        ignores=("cart.c:3:10: note: declared here",),
    ),
    Rule(
        "clang-tidy-warning",
        Class.LINT,
        Kind.HINT,
        r"^(?P<path>[^\s:]+):(?P<line>\d+):\d+: warning: .*\[(?P<code>(?:bugprone|clang-analyzer|cppcoreguidelines|modernize|readability|performance|misc|google|cert|hicpp)-[\w.-]+)",
        matches=("cart.cc:7:3: warning: use nullptr [modernize-use-nullptr]",),
        ignores=("cart.cc:7:3: warning: unused variable 'total' [-Wunused-variable]",),
    ),
    Rule(
        "compiler-warning",
        Class.BUILD,
        Kind.HINT,
        r"^(?P<path>[^\s:]+):(?P<line>\d+):(?:\d+:)? warning: ",
        matches=("cart.c:3:9: warning: unused variable 'n' [-Wunused-variable]",),
        ignores=("3 warnings generated.",),
    ),
    Rule(
        "linker-error",
        Class.BUILD,
        Kind.CAUSE,
        r"undefined reference to |multiple definition of |^Undefined symbols for architecture|\bld(?:\.\w+)?: (?:error: |cannot find |library (?:\S+ )?not found|framework not found)|^duplicate symbol |error LNK\d+",
        matches=("cart.c:(.text+0x1): undefined reference to `total'",),
        ignores=("Linking C executable cart",),
    ),
    Rule(
        "native-tool-missing",
        Class.MISSING_CAPABILITY,
        Kind.CAUSE,
        r"Could NOT find .*\(missing: .*\)$|No CMAKE_\w+_COMPILER could be found|Could not find a package configuration file provided by|^configure: error: .*(?:not found|is required|no acceptable)|ERROR: (?:Dependency|Program) \S+ not found"
        r"|^(?:-- +)?(?:No package '\S+' found|Package '\S+',? (?:required by '\S+', )?not found)|Could not find any instance of Visual Studio|CMake was unable to find a build program"
        r"|Could not find compiler set in environment variable|Failed to find nvcc|ERROR: Unknown compiler\(s\)",
        matches=(
            "configure: error: no acceptable C compiler found in $PATH",
            "No package 'libcart' found",
            "Could not find compiler set in environment variable CC:",
        ),
        ignores=("checking for gcc... gcc",),
    ),
    Rule(
        "cmake-version",
        Class.COMPATIBILITY,
        Kind.CAUSE,
        r"CMake [\d.]+ or higher is required|Compatibility with CMake < [\d.]+ has been removed"
        r"|#error .*(?:unsupported (?:GNU|Microsoft Visual Studio|compiler)|requires (?:at least )?C\+\+\d+)|Unsupported gpu architecture|Meson version is \S+ but project requires",
        matches=(
            "  CMake 3.25 or higher is required.  You are running version 3.16.3",
            "nvcc fatal   : Unsupported gpu architecture 'compute_35'",
        ),
        ignores=("cmake version 3.25.1",),
    ),
    Rule(
        "native-unresolved",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^ERROR: (?:Missing prebuilt package|Package '\S+' not resolved|Unable to find '\S+' in remotes|Version conflict: )"
        r"|^error: building \S+ failed with: BUILD_FAILED|^\s*(?:Download|Build) step for \S+ failed|^\s*Failed to clone repository: |^error: no version database entry for",
        matches=(
            "ERROR: Missing prebuilt package for 'cart/1.0'",
            "error: building cart:x64-linux failed with: BUILD_FAILED",
        ),
        ignores=("-- Build step for cart done",),
    ),
    Rule(
        "configure-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^CMake Error(?: at (?P<path>[^\s:]+):(?P<line>\d+)|:| in )|^configure(?:\.ac:\d+)?: error: |^\S*meson\.build:\d+:\d+: ERROR: |^ninja: error: |^ERROR: \S+(?:BUILD|BUILD\.bazel|\.bzl|WORKSPACE):\d+:\d+: |^\S*[Mm]akefile\S*:\d+: \*\*\* ",
        matches=("CMake Error at CMakeLists.txt:7 (add_executable):",),
        ignores=("CMake Warning at CMakeLists.txt:7 (message):",),
    ),
    Rule(
        "native-build-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"^ninja: build stopped|^FAILED: (?:\[code=\d+\] )?\S+\.(?:o|obj|so|a|exe)\b|^collect2: error: |linker command failed with|^[1-9]\d* errors? generated|warnings being treated as errors|^-- Configuring incomplete|Build did NOT complete successfully|^scons: \*\*\* ",
        matches=("ninja: build stopped: subcommand failed.",),
        ignores=("ninja: no work to do.",),
    ),
    Rule(
        "gtest-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:\d+: )?\[  FAILED  \] (?P<test>[\w/]+\.[\w/]+)",
        matches=("[  FAILED  ] Cart.Total (0 ms)",),
        ignores=("[  FAILED  ] 1 test, listed below:",),
    ),
    Rule(
        "ctest-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^\s*\d+/\d+ (?:Test +#\d+: )?(?P<test>\S.*?) +(?:\.*\*\*\*(?:Failed|Exception|Timeout|Not Run)|\.*Subprocess aborted|(?:FAIL|TIMEOUT) +[\d.]+s)",
        matches=("2/9 Test #2: cart ........***Failed    0.01 sec",),
        ignores=("2/9 Test #2: cart ........   Passed    0.01 sec",),
    ),
    Rule(
        "harness-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:FAIL: )?(?P<test>//\S+|[\w./-]+)(?: +(?:FAILED|TIMEOUT) in .*| \(see .*test\.log\))$|^FAIL: \S+$"
        r"|^\*{4,} TEST '.*' FAILED \*{4}|^FAIL: \S+ :: \S",
        matches=("//shop:cart_test   FAILED in 0.3s", "FAIL: tests/cart.sh", "FAIL: Cart :: total.test (3 of 9)"),
        ignores=("# FAIL: 0",),
    ),
    Rule(
        "native-assertion",
        Class.TEST,
        Kind.CAUSE,
        r"^(?:\d+: )?(?P<path>[^\s:]+):(?P<line>\d+): (?:Failure$|FAILED:|(?:FATAL )?ERROR: (?:CHECK|REQUIRE))|Assertion [`'].*' failed|^Assertion failed: |(?:ERROR|WARNING): \w+Sanitizer: |:\d+:\d+: runtime error: |^FAIL!  : |^==\d+== Invalid (?:read|write|free)"
        r'|^\S+\(\d+\): (?:fatal )?error: in "|^(?:\d+: )?unknown file: (?:Failure|error: )|^==\d+== ERROR SUMMARY: [1-9]',
        matches=(
            "cart_test.cc:12: Failure",
            "==12==ERROR: AddressSanitizer: heap-use-after-free",
            'cart.cpp(7): error: in "total": check total == 4 has failed',
        ),
        ignores=("Building with AddressSanitizer",),
    ),
    Rule(
        "native-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^\d+% tests passed, [1-9]\d* tests? failed|^The following tests FAILED|^Errors while running CTest|^ ?[1-9]\d* FAILED TESTS?|^# (?:FAIL|ERROR): +[1-9]|^test cases: .*\b[1-9]\d* failed|^Fail: +[1-9]"
        r"|^\*\*\* [1-9]\d* failures? (?:is |are )?detected|^\[doctest\] Status: FAILURE|^Executed \d+ out of \d+ tests?: .* fails? (?:locally|remotely)|^Failed Tests \([1-9]",
        matches=(
            "89% tests passed, 1 tests failed out of 9",
            '*** 1 failure is detected in the test module "cart"',
        ),
        ignores=("100% tests passed, 0 tests failed out of 9",),
    ),
    Rule(
        "native-passed",
        Class.TEST,
        Kind.SUCCESS,
        r"^100% tests passed|^All tests passed \(|^INFO: Build completed successfully",
        matches=("100% tests passed, 0 tests failed out of 9",),
        ignores=("89% tests passed, 1 tests failed out of 9",),
    ),
    Rule(
        "configure-chatter",
        Class.UNKNOWN,
        Kind.NOISE,
        r"^checking .*\.\.\. |^-- (?:Performing Test|Looking for|Check for|Could NOT find) |^\[ *(?:RUN|OK) *\] |^\[ *\d+(?:%|/\d+)\] (?:Building|Linking|Built target) |^# X?(?:FAIL|ERROR): +0|Error \d+ \(ignored\)|\*\*\* Waiting for unfinished jobs",
        matches=("-- Performing Test HAVE_FLAG - Failed",),
        ignores=("-- Configuring incomplete, errors occurred!",),
    ),
)
