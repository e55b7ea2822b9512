"""The JVM: compilers and test runners."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "java-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"UnsupportedClassVersionError|class file has wrong version|Unsupported (?:class file major|major\.minor) version|compiled by a more recent version of the Java|invalid (?:target|source) release: |release version \d+ not supported|(?:Source|Target) option \S+ is no longer supported|requires (?:Java|JVM|at least JVM runtime version) \d+|Could not determine java version from|compiled with an incompatible version of Kotlin|Detected JDK [Vv]ersion.* not in the allowed range"
        r"|Dependency requires at least JVM runtime|only compatible with JVM runtime version|Minimum supported Gradle version is"
        r"|requires Maven version \d|Detected Maven Version: .* not in the allowed range|^Unrecognized (?:VM option|option: --add-)",
        matches=(
            "    class file has wrong version 61.0, should be 55.0",
            "> Minimum supported Gradle version is 8.2. Current version is 7.6.",
            "Unrecognized VM option 'MaxPermSize=256m'",
        ),
        ignores=('openjdk version "17.0.9"',),
        advice="Run the build with the JDK that it and its dependencies need.",
    ),
    Rule(
        "java-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"JAVA_HOME is (?:not set and no|not defined correctly|set to an invalid)|No matching toolchains found|Cannot find a Java installation|SDK location not found|No compiler is provided in this environment|not accepted the license agreements"
        r"|Cannot find matching toolchain definitions|No locally installed toolchains match|No compatible toolchains found"
        r"|^Expected feature release number in range of|^Sorry, but JDK '\S+' is not known"
        r"|NDK (?:is )?not (?:configured|installed)|No version of NDK matched",
        matches=(
            "ERROR: JAVA_HOME is not set and no 'java' command could be found in your PATH.",
            "Cannot find matching toolchain definitions for the following toolchain types:",
            "Expected feature release number in range of 9 to 14, but got: 8",
            "> NDK not configured.",
        ),
        ignores=("JAVA_HOME: /opt/jdk",),
        advice="Install the JDK or SDK that the build needs.",
    ),
    Rule(
        "checkstyle-finding",
        Class.LINT,
        Kind.CAUSE,
        r"^(?:\[ant:checkstyle\] )?\[ERROR\] (?P<path>\S+\.java):\[?(?P<line>\d+)\S* (?:\(\w+\) \w+: |.* \[(?P<code>[A-Z]\w+)\]$)"
        r"|^\[ERROR\] (?:High|Medium|Low): .* [A-Z]+_[A-Z_]+$"
        r"|^\S+\.kts?:\d+:\d+:? .* (?:\((?:standard:[a-z-]+|[a-z]+(?:-[a-z]+)+)\)|\[[A-Z]\w+\])$"
        r"|^\S+\.(?:java|kt|xml):\d+: Error: .* \[[A-Z]\w+(?: from \S+)?\]$|^\S+\.java:\d+:\t[A-Z]\w+:\t",
        matches=(
            "[ERROR] src/Cart.java:7:1: Line is too long. [LineLength]",
            "[ERROR] Medium: Null passed to total() At Cart.java:[line 7] NP_NULL_PARAM_DEREF",
            "src/Cart.kt:7:1: Unused import (standard:no-unused-imports)",
            "res/cart.xml:7: Error: Missing translation [MissingTranslation]",
        ),
        ignores=("[ERROR] src/Cart.java:[7,1] cannot find symbol",),
    ),
    Rule(
        "jvm-compile",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?:\[(?:ERROR|error)\] +(?:-- .*Error: )?|\s*\[javac\] |e: (?:file://)?)(?P<path>\S+\.(?:java|scala|kts?|groovy)):(?:\[| \()?(?P<line>\d+)[,:]",
        matches=(
            "[ERROR] src/Cart.java:[7,12] cannot find symbol",
            "e: file:///src/Cart.kt:7:12 Unresolved reference: total",
        ),
        ignores=("[WARNING] src/Cart.java:[7,12] unchecked call",),
    ),
    Rule(
        "surefire-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:\[ERROR\] )?(?P<test>[\w.$]+(?:\(.*\))?(?:\[.*\])?)(?: --)? +Time elapsed: .*<<< (?:FAILURE|ERROR)!",
        matches=("[ERROR] shop.CartTest.total -- Time elapsed: 0.01 s <<< FAILURE!",),
        ignores=("Tests run: 3, Failures: 0, Time elapsed: 0.01 s",),
    ),
    Rule(
        "surefire-result",
        Class.TEST,
        Kind.CAUSE,
        r"^(?:\[ERROR\])? {2,}(?:Run \d+: )?(?P<test>[A-Z][\w$]*(?:>[\w$]+)?\.\w{4,})\S*:\d+\S* [^\s(]",
        matches=("[ERROR]   CartTest.total:12 expected: <4> but was: <3>",),
        ignores=("\tat shop.CartTest.total(CartTest.java:12)",),
    ),
    Rule(
        "gradle-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?P<test>\S.* > .+?) FAILED\s*$",
        matches=("CartTest > total() FAILED",),
        ignores=("> Task :test FAILED",),
    ),
    Rule(
        "scala-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:\[info\])?\s*(?:- )?(?P<test>.+) \*\*\* (?:FAILED|ABORTED) \*\*\*",
        matches=("[info] - adds up *** FAILED ***",),
        ignores=("[info] *** 1 TEST FAILED ***",),
    ),
    Rule(
        "jvm-test-named",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:(?:FAIL|ERROR) in \(|\[error\] Test |\s*\[junit\] Test |FAILED: )(?P<test>[\w.$?!-]+)(?:\) \(| failed| FAILED|\(.*\)$)"
        r"|^\s*MethodSource \[className = |^\s*JUnit (?:Jupiter|Vintage):\w+:\S"
        r"|^FAILED CONFIGURATION: @|^\s*\[(?:junit|testng)\] (?:FAILED: |Testcase: .*(?:FAILED|Caused an ERROR))",
        matches=(
            "FAIL in (total-test) (cart_test.clj:7)",
            "  JUnit Jupiter:CartTest:total()",
            "FAILED CONFIGURATION: @BeforeClass setUp",
        ),
        ignores=("FAILED: src/cart.o",),
    ),
    Rule(
        "jvm-assertion",
        Class.TEST,
        Kind.CAUSE,
        r"^\s*(?:java\.lang\.AssertionError|org\.opentest4j\.\w+|(?:org\.junit|junit\.framework)\.(?:ComparisonFailure|AssertionFailedError)|org\.junit\.runners\.model\.TestTimedOutException|Condition not satisfied:)|The forked VM terminated without",
        matches=("org.opentest4j.AssertionFailedError: expected: <4> but was: <3>",),
        ignores=("\tat org.opentest4j.AssertionFailedError.<init>",),
    ),
    Rule(
        "jvm-exception",
        Class.UNKNOWN,
        Kind.CAUSE,
        r'^Exception in thread "main" |^Syntax error (?:compiling|macroexpanding)',
        matches=('Exception in thread "main" java.lang.NullPointerException',),
        ignores=("Exception handling is on",),
    ),
    Rule(
        "jvm-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"Tests run: \d+, (?:Failures: [1-9]|Failures: 0, Errors: [1-9])|There (?:are test failures|were failing tests)|^\d+ tests? completed, [1-9]\d* failed|\*\*\* \d+ TESTS? FAILED|^(?:\[error\] )?Failed tests:|sbt\.TestsFailedException|^[1-9]\d* failures, \d+ errors\.|Execution failed for task '\S*:\w*[tT]est'"
        r"|^\[ERROR\] Failed to execute goal \S*(?:surefire|failsafe|scalatest|jacoco)-"
        r"|^Total tests run: \d+, (?:Passes: \d+, )?Failures: [1-9]|^\[ +[1-9]\d* tests failed +\]|^(?:\[ERROR\] )?Tests in error:"
        r"|^\[ERROR\] Crashed tests:|Process 'Gradle Test Executor \d+' finished with non-zero",
        matches=(
            "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0",
            "[ERROR] Failed to execute goal org.example:maven-failsafe-plugin:3.0:verify (default) on project cart",
            "Total tests run: 9, Passes: 8, Failures: 1, Skips: 0",
            "Process 'Gradle Test Executor 3' finished with non-zero exit value 134",
        ),
        ignores=("Tests run: 3, Failures: 0, Errors: 0, Skipped: 0",),
    ),
    Rule(
        "jvm-tests-passed",
        Class.TEST,
        Kind.SUCCESS,
        r"Tests run: \d+, Failures: 0, Errors: 0|^\[info\] All tests passed|^0 failures, 0 errors\.",
        matches=("Tests run: 3, Failures: 0, Errors: 0, Skipped: 0",),
        ignores=("Tests run: 3, Failures: 0, Errors: 1, Skipped: 0",),
    ),
)
