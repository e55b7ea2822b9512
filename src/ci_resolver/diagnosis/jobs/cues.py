"""What a line looks like, whichever tool printed it. These carry the tools that have no rule."""

CUES = {
    # Signs of an error, from the clearest down.
    "labelled": r"^\W*(?:[\w./-]+: +)?(?:[Ee]rror|ERROR|[Ff]atal|FATAL|Failure|panic|ERR!)(?:\[\w+\]| \w+\d)?(?:[:\]!]|$| {2})|^(?:ERROR|FATAL|error|E:) ",
    "placed_error": r"[\d)]:? +(?:fatal )?(?:[Ee]rror|ERROR)\b",
    "exception": r"[A-Za-z](?:Error|Exception|Failure|Failed|Fault)(?::| \(|$| at | in )",
    "fail_mark": r"(?:^|[^\w.=/-])(?:FAIL|FAILED|FAILURE|KO|not ok)(?:$|[^\w.=/-])|✗|✘|✖|✕|❌|×|^\s*\[-\] ",
    "numbered": r"^\s*\d+\) \S",
    "assertion": r"(?i)(?:^|\s)(?:assert(?:ion)?|expected|actual|but (?:got|was|found)|mismatch|did not (?:equal|match)|differs?)[\s:]",
    "crash": r"(?i)segmentation fault|core dumped|(?:^|\s)(?:killed|aborted)(?:$|[\s.!:])|\bcrashed\b|timed out|\bpanicked\b|terminated|SIG(?:SEGV|ABRT|BUS|KILL)",
    "error_word": r"(?:^|[^\w./=\\-])(?:[Ee]rrors?|ERRORS?|[Ff]atal)(?:$|[\s:,!)\]]|\.(?:\s|$))",
    "fail_word": r"(?:^|[^\w./=\\-])[Ff]ail(?:ed|ures?|ing|s)?(?:$|[\s:,!)\]]|\.(?:\s|$))",
    "refusal": r"(?i)\b(?:cannot|can't|could ?n[o']t|unable to|not found|no such|does ?n[o']t exist|denied|refused|invalid|undefined|unknown|unexpected|missing|not (?:be|provided|available|defined|supported|recognized|allowed))\b",
    "demand": r"(?i)\b(?:please|must|should|needs? to|out of (?:date|sync)|not up.to.date|violat\w+|exceed\w*|too (?:long|many|large)|instead of)\b",
    "placed": r"^\W*[\w./\\-]+\.\w+(?::\d+|\(\d+)|\bat line \d+",
    "diff": r"^diff |^@@ -\d|^\s*modified: |^ ?\S+ +\| +\d+ [+-]+$|^ ?M \S",
    "warning": r"(?i)(?:^|[^\w.=/-])(?:warn(?:ing)?|deprecat\w+)\b|[a-z]Warning: ",
    # Signs that it is something else.
    "trace": r"^\s*(?:at [\w$.<(/]|File \".*\", line|from \S+:\d+|#\d+ |\d+: +(?:0x|\w+::))|^Traceback |^Caused by",
    "logged": r"^\W*(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|[IWE]\d{4} |time=|level=)|\[(?:main|[\w-]*[Tt]hread[\w-]*)\]|^(?:INFO|DEBUG|WARNING|ERROR|SEVERE):[\w.]+:",
    "passing": r"✓|✔|√|^\s*ok\b|\bPASS(?:ED)?\b|[. ](?:ok|OK|Passed|SKIPPED)$|\.\. (?:skipped|ok)\b|^\s*\[\+\] |=== RUN|\bSUCCESS\b",
    "none_wrong": r"(?i)\b(?:0|no) (?:\w+ )?(?:errors?|fail\w*|violations?|problems?|issues?|offenses|vulnerabilities)|failures: 0, errors: 0|\bfail(?:ed)?:? +0(?:$|[^.\d])",
    "some_wrong": r"(?i)\b[1-9]\d* (?:\w+ )?(?:errors?|fail\w*|violations?|problems?|issues?|offenses?|vulnerabilit\w+)\b|(?:failures|errors|failed)[:=] *[1-9]",
    "forgiven": r"(?i)\b(?:retry(?:ing)?|ignor(?:ed|ing)|skipp(?:ed|ing)|continuing|falling back|optional|non-fatal)\b|(?:[Ff]ailed to|[Ee]rror|[Uu]nable to) .{0,12}(?:upload|(?:save|restore|reserve) cache)",
    "exit": r"(?i)\bexit(?:ed)?(?: with)?(?: error| exit)? ?(?:code|status)?:? [1-9]|non-?zero|^\w*make(?:\[\d+\])?: \*\*\* |ELIFECYCLE|exitcode '[1-9]|^Error: Job .\S+. failed$|^npm (?:ERR!|error)(?: (?:Lifecycle|workspace|location|errno|code \d|path|command|A complete|Failed at|This is prob))",
    "progress": r"^\W*(?:INFO\W+)?(?:Download|Compiling|Install|Building|Collecting|Running|Fetching|Setting up|Unpacking|Get:|[Cc]hecking|Requirement)",
    "aside": r"^Pending:|^=+ (?:warnings summary|XFAILURES|PASSES) |^There (?:was|were) \d+ (?:skipped|risky|incomplete)",
    "scripted": r"""(?:^\s*|(?:&&|\|\||[;{]|then|else) +)(?:echo|printf) +(?:-\w+ +)?["']""",
    "begins": r"test session starts|^running \d+ tests?|^=== RUN|^collect(?:ed|ing) |^\s*Running |^> \S",
    "echo": r"^(?:\++|\$|>) \S",
}
BIT = {name: 1 << position for position, name in enumerate(CUES)}


def mask(*names: str) -> int:
    return sum(BIT[name] for name in names)
