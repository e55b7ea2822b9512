"""Scanners for vulnerabilities and leaked secrets."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "audit-findings",
        Class.SECURITY,
        Kind.CAUSE,
        r"^Found [1-9]\d* known vulnerabilit|^# npm audit report|=== npm audit security report ===|^Severity: (?:critical|high|moderate|low)$|^[1-9]\d* vulnerabilities found|^Found [1-9]\d* security vulnerability advisor|^Vulnerabilities found!|has the following vulnerable packages|Failed security audit due to|^-> Vulnerability found in ",
        matches=("Found 2 known vulnerabilities in 1 package",),
        ignores=("No known vulnerabilities found",),
    ),
    Rule(
        "audit-count",
        Class.SECURITY,
        Kind.HINT,
        r"^(?:found )?[1-9]\d* (?:\w+ severity )?vulnerabilit(?:y|ies)\b",
        matches=("3 vulnerabilities (1 moderate, 2 high)",),
        ignores=("found 0 vulnerabilities",),
    ),
    Rule(
        "advisory",
        Class.SECURITY,
        Kind.CAUSE,
        r"^(?:Vulnerability #\d+:|ID:|Advisory:|CVE:|GHSA:) +(?P<code>(?:GO|RUSTSEC|CVE|GHSA)-[\w-]+)|^error\[(?:vulnerability|unsound|unmaintained|yanked)\]|(?:Warning As Error|error NU190[1-4]): .*has a known \w+ severity"
        r"|^error\[(?:A00\d|notice)\]|^\S+ \(pkg:\S+.*\) : CVE-\d|^\[ERROR\] \S+\.jar\b.*: CVE-\d",
        matches=(
            "Vulnerability #1: GO-2024-1234",
            "[ERROR] cart-1.0.jar: CVE-2024-1234(9.8)",
        ),
        ignores=("Fixes CVE-2024-1234",),
    ),
    Rule(
        "image-findings",
        Class.SECURITY,
        Kind.CAUSE,
        r"^Total: [1-9]\d* \((?:UNKNOWN|LOW|MEDIUM|HIGH|CRITICAL): |discovered vulnerabilities at or above the severity threshold|Failed minimum severity level|(?:✗|x) (?:\[(?:Low|Medium|High|Critical)\] |(?:Low|Medium|High|Critical) severity vulnerability)",
        matches=("Total: 3 (HIGH: 2, CRITICAL: 1)",),
        ignores=("Total: 0 (HIGH: 0, CRITICAL: 0)",),
    ),
    Rule(
        "advisory-row",
        Class.SECURITY,
        Kind.HINT,
        r"(?:│|\|) +(?P<code>CVE-\d+-\d+|GHSA-[\w-]+) +(?:│|\|)",
        matches=("│ libcart │ CVE-2024-1234 │ HIGH │",),
        ignores=("│ Library │ Vulnerability │ Severity │",),
    ),
    Rule(
        "secret-leaked",
        Class.SECURITY,
        Kind.CAUSE,
        r"leaks found: [1-9]|Leaks detected, see job summary|^RuleID: +\S|Found (?:un)?verified (?:\w+ )?result|Potential secrets about to be committed|Push cannot contain secrets",
        matches=("9:01AM WRN leaks found: 2",),
        ignores=("9:01AM INF no leaks found",),
        advice="Revoke the secret, then remove it from the history.",
    ),
    Rule(
        "code-scan-finding",
        Class.SECURITY,
        Kind.CAUSE,
        r"^>> Issue: \[(?P<code>B\d+)|^\[\S+:\d+\] - G\d+ \(CWE-|^Ran \d+ rules on \d+ files: [1-9]\d* findings?|^Security Warnings: [1-9]|[1-9]\d* new alerts? including .*security|^\s+FAILED for resource: "
        r"|^(?:error|warning)\[(?:template-injection|artipacked|excessive-permissions|dangerous-triggers|unpinned-uses|cache-poisoning)\]",
        matches=(
            ">> Issue: [B602:subprocess_popen_with_shell_equals_true] subprocess call with shell=True",
            "error[template-injection]: code injection via template expansion",
        ),
        ignores=("Ran 90 rules on 12 files: 0 findings.",),
    ),
    Rule(
        "scanner-failed",
        Class.SECURITY,
        Kind.SUMMARY,
        r"One or more dependencies were identified with (?:known )?vulnerabilities|^error: [1-9]\d* vulnerabilit(?:y|ies) found|^Your code is affected by [1-9]|Dependency review detected vulnerable packages|Tested \d+ dependencies for known .*found [1-9]|^advisories FAILED"
        r"|^error: [1-9]\d* denied warnings? found|^Total [1-9]\d* packages? affected by [1-9]",
        matches=(
            "error: 1 vulnerability found!",
            "Total 1 package affected by 2 known vulnerabilities",
        ),
        ignores=("Your code is affected by 0 vulnerabilities.",),
    ),
    Rule(
        "scanner-passed",
        Class.SECURITY,
        Kind.SUCCESS,
        r"^No (?:known )?vulnerabilities found|\bno leaks found|^\s*No issues identified\.",
        matches=("No known vulnerabilities found",),
        ignores=("Found 2 known vulnerabilities in 1 package",),
    ),
)
