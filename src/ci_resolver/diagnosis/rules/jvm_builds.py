"""The JVM: Maven, Gradle, sbt and Ant."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "jvm-unresolved",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^\[(?:ERROR|FATAL)\] .*(?:Could not (?:resolve dependencies|find artifact|transfer artifact)|Non-resolvable (?:parent|import) POM|could not be resolved|Failed to read artifact descriptor)|^\s*> Could not (?:resolve all |(?:find|resolve) \S+:\S+|download |(?:GET|HEAD) ')|^Plugin \[id: .* was not found|^\[error\] .*(?:unresolved dependency|Error downloading )"
        r"|(?:Resolution|ArtifactNotFound|ArtifactTransfer)Exception: ",
        matches=(
            "org.eclipse.aether.resolution.ArtifactResolutionException: Could not find artifact a:b:jar:1",
            "[ERROR] Failed to execute goal on project cart: Could not resolve dependencies for project",
        ),
        ignores=("[WARNING] Could not transfer metadata",),
    ),
    Rule(
        "jvm-style",
        Class.LINT,
        Kind.CAUSE,
        r"The following files had format violations|You have \d+ (?:Checkstyle|PMD) violations?|Some files do not have the expected license header|Too many (?:files with )?unapproved|(?:Checkstyle|PMD) rule violations were found|Lint found (?:\d+ )?errors|Failed to execute goal \S*(?:checkstyle|spotless|spotbugs|findbugs|pmd|license|formatter|fmt|impsort|javaformat)-|files must be formatted|Analysis failed with \d+ weighted issues",
        matches=("> The following files had format violations:",),
        ignores=("[INFO] You have no Checkstyle violations",),
    ),
    Rule(
        "jvm-style-warning",
        Class.LINT,
        Kind.HINT,
        r"^\[WARN(?:ING)?\] (?:Missing header in: |Files with unapproved licenses|\S+\.java:\S+ (?:\(\w+\) \w+: |.* \[[A-Z]\w+\]$))",
        matches=("[WARNING] Missing header in: src/Cart.java",),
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
        r"Rule \d+: \S+ failed with message|^Dependency convergence error|Non-parseable POM|^\[ERROR\] +'\S+' for \S+ is missing|^A problem occurred evaluating |^Task '\S+' not found in |^> Could not (?:find method|get unknown property)|Unknown lifecycle phase|(?:Used undeclared|Unused declared) dependencies found|AAPT: error: ",
        matches=("[ERROR] Rule 0: org.apache.maven.enforcer.rules.BannedDependencies failed with message:",),
        ignores=("[INFO] Rule 0: org.apache.maven.enforcer.rules.RequireJavaVersion passed",),
    ),
    Rule(
        "jvm-compile-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"COMPILATION ERROR|Compilation (?:failure|failed)|^\s*Compile failed; see|Execution failed for task '\S*:(?:compile|javadoc)",
        matches=("[ERROR] COMPILATION ERROR :",),
        ignores=("[INFO] Compiling 3 source files",),
    ),
    Rule(
        "jvm-lint-failed",
        Class.LINT,
        Kind.SUMMARY,
        r"Execution failed for task '\S*:(?:spotless|checkstyle|ktlint|detekt|lint|pmd|spotbugs|license)",
        matches=("Execution failed for task ':app:spotlessCheck'.",),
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
        r"^\[ERROR\] *(?:$|-> \[Help|\[Help \d\]|To see the full stack trace|Re-run Maven using|For more information about the errors|After correcting the problems|  mvn <)|^(?:\[INFO\] )?Download(?:ing|ed)(?: from \S+)?: |^SLF4J: |^(?:> )?Run with --(?:stacktrace|info|scan)",
        matches=("[ERROR] Re-run Maven using the -X switch to enable full debug logging.",),
        ignores=("[ERROR] Failed to execute goal",),
    ),
)
