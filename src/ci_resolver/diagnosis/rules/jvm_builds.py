"""The JVM: Maven, Gradle, sbt and Ant."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "jvm-unresolved",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^\[(?:ERROR|FATAL)\] .*(?:Could not (?:resolve dependencies|find artifact|transfer artifact)|Non-resolvable (?:parent|import) POM|could not be resolved|Failed to read artifact descriptor)|^\s*> Could not (?:resolve all |(?:find|resolve) \S+:\S+|download |(?:GET|HEAD) ')|^Plugin \[id: .* was not found|^\[error\] .*(?:unresolved dependency|Error downloading )"
        r"|(?:Resolution|ArtifactNotFound|ArtifactTransfer)Exception: "
        r"|^\s*> Could not (?:find any (?:version that )?matches|get resource ')|^\[ERROR\] .*No (?:plugin found for prefix|versions available for)"
        r"|^Could not transfer artifact |^Could not find artifact |^Error building classpath\. |^\[ERROR\] .*Could not download (?:Node|npm|Yarn)",
        matches=(
            "org.eclipse.aether.resolution.ArtifactResolutionException: Could not find artifact a:b:jar:1",
            "[ERROR] Failed to execute goal on project cart: Could not resolve dependencies for project",
            "   > Could not get resource 'https://example.com/a.pom'.",
            "Could not find artifact shop:cart:jar:1.0 in central",
        ),
        ignores=("[WARNING] Could not transfer metadata",),
    ),
    Rule(
        "jvm-style",
        Class.LINT,
        Kind.CAUSE,
        r"The following files had format violations|You have [1-9]\d* (?:Checkstyle|PMD) violations?|Some files do not have the expected license header|Too many (?:files with )?unapproved|(?:Checkstyle|PMD) rule violations were found|Lint found (?:[1-9]\d* )?errors?\b|Failed to execute goal \S*(?:checkstyle|spotless|spotbugs|findbugs|pmd|license|formatter|fmt|impsort|javaformat)-|files must be formatted|Analysis failed with [1-9]\d* weighted issues"
        r"|Failed to execute goal \S*(?:apache-rat|sortpom|ktlint|detekt|scalastyle|scalafmt|modernizer|prettier|tidy|editorconfig|rewrite)\S*:"
        r"|Formatting violations found in|License violations were found|KtLint found code style violations|^\[error\] .*scalafmt: [1-9]"
        r"|(?:which is not part of|is part of) the dependency lock state|[Dd]ependency lock(?:s| state| file)? (?:is|are) out of date|Locks? (?:file )?(?:is|are) out of date|^\[ERROR\] .*Dependencies differ"
        r"|^\[ERROR\] Failed to execute goal \S*(?:dependency-lock|lockfile)|Found dependencies that were not in the lock state"
        r"|^\s*> There were [1-9]\d* lint error",
        matches=(
            "> The following files had format violations:",
            "[ERROR] Failed to execute goal org.example:sortpom-maven-plugin:3.0:verify",
            "> Formatting violations found in the following files:",
            "> Resolved 'shop:cart:1.1' which is not part of the dependency lock state",
            "[ERROR] Failed to execute goal org.example:dependency-lock-maven-plugin:1.0:check",
            "> There were 2 lint error(s), they must be fixed or suppressed.",
        ),
        ignores=(
            "[INFO] You have no Checkstyle violations",
            "[INFO] You have 0 Checkstyle violations.",
            "Lint found 0 errors, 2 warnings",
        ),
    ),
    Rule(
        "jvm-style-warning",
        Class.LINT,
        Kind.HINT,
        r"^\[WARN(?:ING)?\] (?:Missing header in: |Files with unapproved licenses|\S+\.java:\S+ (?:\(\w+\) \w+: |.* \[[A-Z]\w+\]$))"
        r"|^\[(?:WARN(?:ING)?|INFO)\] PMD (?:Failure|Warning): |^\[ant:checkstyle\] \[WARN\] |^\[(?:WARNING|ERROR)\] Non complying file: ",
        matches=(
            "[WARNING] Missing header in: src/Cart.java",
            "[WARNING] PMD Failure: shop.Cart:7 Rule:UnusedLocalVariable Priority:3",
        ),
        ignores=("[INFO] Checking licenses...",),
    ),
    Rule(
        "jvm-coverage",
        Class.TEST,
        Kind.CAUSE,
        r"Rule violated for (?:bundle|package|class) |Coverage checks have not been met",
        matches=("[WARNING] Rule violated for bundle cart: lines covered ratio is 0.5, but expected minimum is 0.8",),
        ignores=("[INFO] All coverage checks have been met.",),
    ),
    Rule(
        "jvm-build-script",
        Class.BUILD,
        Kind.CAUSE,
        r"Rule \d+: \S+ failed with message|^Dependency convergence error|Non-parseable POM|^\[ERROR\] +'\S+' for \S+ is missing|^A problem occurred evaluating |^Task '\S+' not found in |^> Could not (?:find method|get unknown property)|Unknown lifecycle phase|(?:Used undeclared|Unused declared) dependencies found|AAPT: error: "
        r"|warnings found and -Werror specified|^\[error\] No warnings can be incurred under"
        r"|^\[ERROR\] +(?:Found Banned Dependency|Require upper bound dependencies|Child module \S+ of \S+ does not exist)|^> Duplicate class |Manifest merger failed",
        matches=(
            "[ERROR] Rule 0: org.apache.maven.enforcer.rules.BannedDependencies failed with message:",
            "e: warnings found and -Werror specified",
            "[ERROR] Found Banned Dependency: shop:cart:jar:1.0",
        ),
        ignores=("[INFO] Rule 0: org.apache.maven.enforcer.rules.RequireJavaVersion passed",),
    ),
    Rule(
        "jvm-thrown",
        Class.UNKNOWN,
        Kind.CAUSE,
        r"^(?P<code>(?:javax?|jakarta|kotlin|scala|groovy|org|com|net|io)\.(?:[a-z_]\w*\.)*[A-Z]\w*(?:Error|Exception)): \S",
        matches=("java.lang.IllegalStateException: the cart is closed",),
        ignores=("requests.exceptions.HTTPError: gone",),
    ),
    Rule(
        "jvm-compile-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"COMPILATION ERROR|Compilation (?:failure|failed)|^\s*Compile failed; see|Execution failed for task '\S*:(?:compile|javadoc)"
        r"|^\[ERROR\] Failed to execute goal \S*(?:enforcer|compiler|javadoc|protoc|protobuf|shade|assembly|bundle|kotlin|scala|resources|jar|site)-(?:jar-)?(?:maven-)?plugin",
        matches=(
            "[ERROR] COMPILATION ERROR :",
            "[ERROR] Failed to execute goal org.example:maven-javadoc-plugin:3.0:jar (docs) on project cart",
        ),
        ignores=("[INFO] Compiling 3 source files",),
    ),
    Rule(
        "jvm-lint-failed",
        Class.LINT,
        Kind.SUMMARY,
        r"Execution failed for task '\S*:(?:spotless|checkstyle|ktlint|detekt|lint|pmd|spotbugs|license)"
        r"|Execution failed for task '\S*:(?:\w*(?:Ktlint|Ktfmt|Format|Licenses?)\w*|rat|codenarc\w+|verifyLocks)'",
        matches=(
            "Execution failed for task ':app:spotlessCheck'.",
            "Execution failed for task ':cart:checkFormatMain'.",
        ),
        ignores=("> Task :app:spotlessCheck",),
    ),
    Rule(
        "jvm-build-failed",
        Class.UNKNOWN,
        Kind.SUMMARY,
        r"^(?:\[(?:INFO|ERROR)\] )?BUILD FAIL(?:URE|ED)|^\[ERROR\] Failed to execute goal |^FAILURE: Build (?:failed|completed with)|^Execution failed for task |^> Task \S+ FAILED|^\[INFO\] .*\. FAILURE \[",
        matches=("[INFO] BUILD FAILURE",),
        ignores=("[INFO] BUILD SUCCESS",),
    ),
    Rule(
        "jvm-build-passed",
        Class.UNKNOWN,
        Kind.SUCCESS,
        r"^(?:\[INFO\] )?BUILD SUCCESS|^\[success\] Total time",
        matches=("BUILD SUCCESSFUL in 3s",),
        ignores=("BUILD FAILED in 3s",),
    ),
    Rule(
        "jvm-chatter",
        Class.UNKNOWN,
        Kind.NOISE,
        r"^\[ERROR\] *(?:$|-> \[Help|\[Help \d\]|To see the full stack trace|Re-run Maven using|For more information about the errors|After correcting the problems|  mvn <)|^(?:\[INFO\] )?Download(?:ing|ed)(?: from \S+)?: |^SLF4J: |^(?:> )?Run with --(?:stacktrace|info|scan)"
        r"|^\[INFO\] \S.* \.+ ?(?:SUCCESS \[|SKIPPED$)",
        matches=(
            "[ERROR] Re-run Maven using the -X switch to enable full debug logging.",
            "[INFO] cart-error-handling ........ SKIPPED",
        ),
        ignores=("[ERROR] Failed to execute goal",),
    ),
)
