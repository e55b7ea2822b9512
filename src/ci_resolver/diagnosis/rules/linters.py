"""Linters for any language, and checks of a repository's own rules."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "hook-failed",
        Class.LINT,
        Kind.SUBJECT,
        r"^(?P<code>\S.*?)\.{3,}Failed$",
        matches=("trim trailing whitespace.........Failed",),
        ignores=("trim trailing whitespace.........Passed",),
    ),
    Rule(
        "hook-changed-files",
        Class.LINT,
        Kind.CAUSE,
        r"^- files were modified by this hook|^pre-commit hook\(s\) made changes",
        matches=("- files were modified by this hook",),
        ignores=("- duration: 0.1s",),
        advice="Run the hooks and commit what they change.",
    ),
    Rule(
        "hook-passed",
        Class.LINT,
        Kind.NOISE,
        r"\.{3,}(?:Passed|(?:\(no files to check\))?Skipped)$",
        matches=("check for errors.........Passed",),
        ignores=("check for errors.........Failed",),
    ),
    Rule(
        "nothing-wrong",
        Class.UNKNOWN,
        Kind.NOISE,
        r"^\s*(?:No|0) files? (?:needs?|requires?|with missing|are not)"
        r"|^No (?:performance|benchmark|accuracy) regressions?"
        r"|^Check(?:ing)? (?:if|whether|that) .*(?:out of date|licen[cs]e headers?|formatted)\.*$|^If this (?:\w+ )?fails,",
        matches=(
            "0 files need formatting",
            "No performance regression detected in this run",
            "Check whether README.md is out of date",
        ),
        ignores=("10 files need formatting",),
    ),
    Rule(
        "spelling",
        Class.LINT,
        Kind.CAUSE,
        r'^(?P<path>[^\s:]+):(?P<line>\d+)(?:: \S+ ==> \S|:\d+ - Unknown word |:\d+: ".*" is a misspelling of)|^(?:error|warning): `[^`]+` should be `|^Misspelled words:'
        r'|^(?:\S+:\d+:\d+: )?(?:(?:[Ee]rror|[Ww]arning): |##\[(?:error|warning)\])?(?:`[^`]+`|"[^"]+") (?:should be [`"][^`"]+[`"](?:(?:,| or) [`"][^`"]+[`"])*\.?$|is disallowed$|-> `)'
        r"|^CSpell: Files checked: \d+, Issues found: [1-9]|^!!!Spelling check failed|^(?:Unknown|Forbidden|Misspelled) word \("
        r"|is not a recognized word|^\S+:\d+: ?:? Spell check: |[1-9]\d* spelling errors? found",
        matches=(
            "README.md:7: teh ==> the",
            '"teh" should be "the".',
            "CSpell: Files checked: 9, Issues found: 2 in 1 file",
            "`teh` is not a recognized word. (unrecognized-spelling)",
        ),
        ignores=(
            "==> Downloading cart",
            "CSpell: Files checked: 9, Issues found: 0 in 0 files",
        ),
    ),
    Rule(
        "markdown-lint",
        Class.LINT,
        Kind.CAUSE,
        r"^(?P<path>[^\s:]+): ?(?P<line>\d+)(?::\d+)?:? (?:error )?(?P<code>MD\d{3})|^\s+\d+:\d+-\d+:\d+ +warning .* remark-lint",
        matches=("README.md:7:1 MD013/line-length Line length",),
        ignores=("MD5 sum matches",),
    ),
    Rule(
        "config-lint",
        Class.LINT,
        Kind.CAUSE,
        r"^(?P<path>[^\s:]+):(?P<line>\d+)(?::\d+: \[error\] | (?:DL|SC)\d{4} |:\d+: .* \[(?:expression|syntax-check|shellcheck|action|runner-label)\]$)|^\d+:\d+ \[[a-z-]+\] \S"
        r"|^\S+\.ya?ml:\d+:\d+: .* \[(?:events|job-needs|matrix|permissions|workflow-call|glob|id|if-cond|deprecated-commands)\]$"
        r"|^\s*\d+:\d+ \[[a-z-]+\] (?:line too long|trailing spaces|wrong indentation)|^Failed: [1-9]\d* failure\(s\), \d+ warning"
        r"|^\s+\d+: (?:Trailing whitespace|Wrong (?:amount of left-padding|indent style))|^\s+No final newline expected|^\s+Wrong line endings or no final",
        matches=(
            "ci.yml:3:1: [error] too many blank lines (empty-lines)",
            'ci.yml:3:1: job "test" needs job "make" which does not exist [job-needs]',
            "Failed: 2 failure(s), 0 warning(s) on 9 files.",
            "    7: Trailing whitespace",
        ),
        ignores=("ci.yml:3:1: [warning] missing document start",),
    ),
    Rule(
        "lint-finding",
        Class.LINT,
        Kind.CAUSE,
        r"^\s*(?:Error|Warning|Advice) \([A-Z][A-Z0-9_]+\) \S|^>>> Lint for \S+:$"
        r"|^\s*\S+\.lua:\d+:\d+: (?:\([EW]\d+\) |unused |accessing undefined|line (?:is too long|contains))|^Total: [1-9]\d* warnings? / \d+ errors? in"
        r"|^\S+\.l?hs:\S+ (?:Suggestion|Warning): (?:Use|Redundant|Eta|Avoid|Move) |^\S+\.[Rr]:\d+:\d+: style: "
        r"|^\S+\.(?:c|h|cc|cpp|hpp):\d+:\d+: (?:style|performance|portability): |^\[\S+:\d+\]: \((?:error|style|warning)\) "
        r"|^(?:ERROR|WARNING):(?:[A-Z_]+:)? ?(?:trailing whitespace|code indent should use tabs|line over \d+ characters)"
        r"|^L: +\d+ \| P: +\d+ \| +[A-Z]+\d+ \||^\S+\.(?:bzl|bazel) # reformat|^Unused (?:exports|files|dependencies|devDependencies) \([1-9]"
        r"|^cargo-machete found the following unused|^unused dependencies:$|^error\[(?:rejected|unlicensed)\]: |Dependencies for \S+ are not sorted",
        matches=(
            "  Warning (CLANGFORMAT) format",
            "    cart.lua:7:1: unused variable total",
            "src/Cart.hs:7:3: Suggestion: Use fmap",
            "cart.c:7:3: style: Unused variable: total [unusedVariable]",
            "ERROR: trailing whitespace",
            "Unused exports (2)",
            "error[rejected]: failed to satisfy license requirements",
        ),
        ignores=("Total: 0 warnings / 0 errors in 9 files",),
    ),
    Rule(
        "lint-failed",
        Class.LINT,
        Kind.SUMMARY,
        r"^(?:ERROR: |Error: |FAILED: )?(?:[Ll]int(?:ing|er)?|[Ss]tyle|[Ff]ormat(?:ting)?|[Ss]pell(?:ing)?|[Ll]icen[cs]e|clang-format|[Tt]idy)(?: checks?)? (?:failed|errors? (?:found|detected))\b"
        r"|Errors found in [A-Z_]+$|Super-linter detected linting errors|^some tidy checks failed|^Total errors found: [1-9]"
        r"|^You can reproduce these results locally by using `lintrunner|^ERROR the following files don't have a valid|^Your code has been rated at [0-9]\.",
        matches=(
            "Formatting check failed",
            "Super-linter detected linting errors",
            "Your code has been rated at 9.50/10",
        ),
        ignores=("Total errors found: 0",),
    ),
    Rule(
        "shellcheck",
        Class.LINT,
        Kind.CAUSE,
        r"\^-*\^? (?P<code>SC\d{4})\b|^\S+:\d+:\d+: (?:error|warning|note): .*\[SC\d{4}\]$",
        matches=("     ^--^ SC2086 (info): Double quote to prevent globbing.",),
        ignores=("# shellcheck disable=SC2086",),
    ),
    Rule(
        "link-broken",
        Class.LINT,
        Kind.CAUSE,
        r"^\s*\[(?:✖|404|ERR|ERROR)\] <?(?:https?://|file://|\.?/)|ERROR: [1-9]\d* dead links? found|External link \S+ failed|internally linking to .*(?:does not exist|does not$)|^\(.*line +\d+\) broken |^\s*\d+\. \[L\d+\] +(?:[45]\d\d)? +https?://",
        matches=("  [✖] https://example.com/gone → Status: 404",),
        ignores=("  [✓] https://example.com/",),
    ),
    Rule(
        "links-failed",
        Class.LINT,
        Kind.SUMMARY,
        r"HTML-Proofer found [1-9]\d* failures?",
        matches=("HTML-Proofer found 2 failures!",),
        ignores=("HTML-Proofer finished successfully.",),
    ),
    Rule(
        "commit-lint",
        Class.LINT,
        Kind.CAUSE,
        r'^(?:✖|×) +.*\[(?P<code>(?:subject|type|header|body|footer|scope)-[a-z-]+)\]$|No release type found in pull request title|Unknown release type ".*" found in pull request title',
        matches=("✖   subject may not be empty [subject-empty]",),
        ignores=("✔   found 0 problems, 0 warnings",),
    ),
    Rule(
        "repository-policy",
        Class.BUILD,
        Kind.CAUSE,
        r"(?i:(?:no|missing) (?:changelog entry|news fragment|changeset))|No new newsfragments found|(?:missing|Missing|does not have a) (?:a )?Signed-off-by|Label error\. Requires |[Ss]ize limit has exceeded"
        r"""|^[^$+"'#]*(?:(?:PR|[Pp]ull [Rr]equest) (?:title|description|body) (?:must|should|does not|is (?:empty|missing|invalid))|[Pp]lease add (?:a|an) (?:changelog|CHANGELOG|release note))"""
        r"""|^[^$+"'#]*(?:(?:PR|[Pp]ull [Rr]equest) (?:must have|needs|is missing|requires) .*\b(?:label|milestone|approv)|[Mm]erge commits are not allowed)"""
        r"|^No update to \S+ found!|Committers of (?:pull request|Pull Request) .* have to sign the CLA",
        matches=(
            "No new newsfragments found on this branch.",
            "PR title must start with a ticket number",
            "This PR is missing a release label",
            "No update to CHANGELOG.md found!",
        ),
        ignores=("Signed-off-by: Example <dev@example.com>",),
    ),
    Rule(
        "generated-stale",
        Class.LINT,
        Kind.CAUSE,
        r"""^[^$+"'#]*(?:[Gg]enerated (?:files?|code|docs) (?:is|are) (?:out of date|out of sync|not up.to.date|stale)|[Ww]orking (?:tree|directory) is (?:dirty|not clean)|(?:is|are) (?:out of date|not up.to.date)[.,:;!] +(?:[Pp]lease )?(?:re-?)?[Rr]un |[Uu]ncommitted changes (?:detected|found)|Detected uncommitted changes)"""
        r"""|^[^$+"'#]*(?:\.(?:lock|json|md|ya?ml|toml|txt|go|rs|h)`? (?:is|are) (?:out.of.date|outdated|out of sync|not up.to.date|not in sync)|needs? to be regenerated)"""
        r"""|^[^$+"'#]*(?:(?:[Ff]ound|[Tt]here are|[Yy]ou have) (?:uncommitted|unstaged) (?:changes|files)|[Rr]epo(?:sitory)? is dirty|[Ff]iles (?:were |have )?changed after running)"""
        r"""|^[^$+"'#]*[Rr]un [`'"][^`'"]+[`'"](?: locally)?,? and (?:then )?(?:commit|check in)\b""",
        matches=(
            "Generated files are out of date. Run make generate.",
            "docs/options.md is out of date",
            "There are uncommitted changes after the build",
            "Please run 'make generate' and commit the result.",
        ),
        ignores=(
            'echo "Generated files are out of date"',
            "No uncommitted changes",
        ),
        advice="Regenerate the files and commit them.",
    ),
    Rule(
        "not-formatted",
        Class.LINT,
        Kind.CAUSE,
        r"""^[^$+"'#]*(?:(?:is|are) not (?:properly |correctly )?(?:formatted|gofmt)|(?:[Mm]issing|valid) licen[cs]e header)"""
        r"""|^[^$+"'#]*(?:\b[Ff]iles? (?:needs?|requires?) (?:re)?formatting|\bneeds? to be (?:re)?formatted|\b(?:is|are) (?:incorrectly|improperly|badly) formatted|^Incorrect formatting)"""
        r"""|^[^$+"'#]*[Pp]lease run:? [`'"]?(?:\S+ )?\S*(?:fmt|format|prettier|black|spotlessApply)\b"""
        r"""|^[^$+"'#]*(?:(?:[Ll]icen[cs]e|[Cc]opyright) (?:header|notice)s? (?:is |are )?(?:missing|not found)|[Mm]issing (?:a )?(?:copyright|SPDX)|(?:does not|doesn't) have (?:a |the )?(?:licen[cs]e|copyright))"""
        r"|^error\[internal\]: left behind trailing|^Found [1-9]\d* not formatted|^error: Found [1-9]\d* not formatted|^tidy error: ",
        matches=(
            "The following files are not formatted:",
            "src/cart.c needs to be formatted",
            "Please run `make format` to fix this.",
            "cart.c: copyright header is missing",
            "error: Found 2 not formatted files in 9 files",
        ),
        ignores=(
            "All files are formatted",
            "0 files would change",
        ),
    ),
    Rule(
        "tree-differs",
        Class.LINT,
        Kind.HINT,
        r"^diff (?:--git a/(?P<path>\S+) b/|-u \S+\.orig )|^Changes not staged for commit:|^\s+modified: {3}\S"
        r"|^--- \S+\s+\((?:original|before formatting)\)|^diff \S+\.orig \S+$|^Diff in \S+:$",
        matches=(
            "diff --git a/cart.go b/cart.go",
            "--- src/cart.c (original)",
        ),
        ignores=("git diff --exit-code",),
    ),
    Rule(
        "whitespace-error",
        Class.LINT,
        Kind.HINT,
        r"^(?P<path>[^\s:]+):(?P<line>\d+): (?:trailing whitespace|new blank line at EOF|space before tab in indent)\.",
        matches=("cart.c:7: trailing whitespace.",),
        ignores=("trim trailing whitespace",),
    ),
)
