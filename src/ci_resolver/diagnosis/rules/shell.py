"""Shell scripts, git and crashing programs."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "shell-syntax",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?P<path>[^\s:]+): (?:(?:eval|-c): )?(?:line )?(?P<line>\d+): (?:[Ss]yntax error|unexpected EOF while|\S+: unbound variable|\S+: parameter not set|.*[Bb]ad substitution)|: bad interpreter: |^ParserError: ",
        matches=("run.sh: line 7: syntax error near unexpected token `fi'",),
        ignores=("bash -n run.sh",),
    ),
    Rule(
        "path-missing",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?:\S*sh: (?:line \d+: |\d+: )?(?:cd: )?\S+|(?:cp|mv|chmod|stat): cannot (?:stat|access) .*|tar.*: Cannot open): No such file or directory$|: cd: can't cd to |: can't open file '.*No such file",
        matches=("cp: cannot stat 'dist/cart': No such file or directory",),
        ignores=("rm: cannot remove 'dist': No such file or directory",),
    ),
    Rule(
        "data-syntax",
        Class.BUILD,
        Kind.CAUSE,
        r"^yaml\.\w+\.\w+Error$|\byaml: line \d+: |^YAMLException: |^jq: error|^parse error: Invalid |^npm (?:ERR!|error) code EJSONPARSE",
        matches=("Error: yaml: line 7: mapping values are not allowed in this context",),
        ignores=("check yaml",),
    ),
    Rule(
        "bats-assertion",
        Class.TEST,
        Kind.CAUSE,
        r"^#? +\(in test file (?P<path>\S+), line (?P<line>\d+)\)|^#? +`.*' failed(?: with status \d+)?$",
        matches=("# (in test file test/cart.bats, line 7)",),
        ignores=("1..3",),
    ),
    Rule(
        "program-crashed",
        Class.UNKNOWN,
        Kind.CAUSE,
        r"(?:^|\d )(?:Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception)(?::? +\(core dumped\)|: \d+|$)|^terminate called after throwing|A fatal error has been detected by the Java Runtime",
        matches=("run.sh: line 3:  412 Segmentation fault      (core dumped) ./cart",),
        ignores=("Segmentation of the image done",),
    ),
    Rule(
        "git-conflict",
        Class.BUILD,
        Kind.CAUSE,
        r"^CONFLICT \([\w/ ]+\): |^error: (?:patch failed|could not apply)|^Automatic merge failed|^Hunk #\d+ FAILED",
        matches=("CONFLICT (content): Merge conflict in cart.py",),
        ignores=("Auto-merging cart.py",),
    ),
    Rule(
        "git-push-behind",
        Class.STALE,
        Kind.CAUSE,
        r"^\s*! \[rejected\] .*\((?:fetch first|non-fast-forward|stale info)\)",
        matches=(" ! [rejected]        main -> main (fetch first)",),
        ignores=(" * [new branch]      main -> main",),
    ),
    Rule(
        "git-fetch-failed",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^fatal: (?:clone of '.*' into submodule path|remote error: upload-pack: not our ref|Fetched in submodule path|unable to access '|Remote branch \S+ not found|unable to connect to )|The unauthenticated git protocol"
        r"|^ERROR: Error (?:fetching|cloning) remote repo|GitException: Failed to fetch"
        r"|smudge filter lfs failed|^error: failed to fetch some objects from|^Error downloading object: |^batch response: "
        r"|^fatal: (?:Could not read from remote repository|Unable to (?:checkout|fetch in) .*submodule)|^Failed to clone '.*' a second time"
        r"|^error: Server does not allow request for unadvertised object"
        r"|^fatal: (?:index-pack failed|fetch-pack: invalid index-pack output)",
        matches=(
            "ERROR: Error fetching remote repo 'origin'",
            "fatal: Remote branch v9 not found in upstream origin",
            "fatal: logo.png: smudge filter lfs failed",
            "fatal: Could not read from remote repository.",
            "error: Server does not allow request for unadvertised object 1a2b3c4",
            "fatal: index-pack failed",
        ),
        ignores=("Cloning into 'cart'...",),
    ),
    Rule(
        "git-misused",
        Class.BUILD,
        Kind.HINT,
        r"^fatal: (?:ambiguous argument|bad (?:object|revision)|detected dubious ownership|[Nn]ot a git repository|empty ident name|No url found for submodule|\S+: no merge base|Invalid (?:symmetric difference|revision range))|^error: (?:pathspec|src refspec) |^\*\*\* Please tell me who you are",
        matches=("fatal: ambiguous argument 'origin/main': unknown revision",),
        ignores=("HEAD is now at 1a2b3c4",),
    ),
    Rule(
        "git-chatter",
        Class.UNKNOWN,
        Kind.NOISE,
        r"^fatal: (?:No names found, cannot describe|no tag exactly matches|No tags can describe|ref HEAD is not a symbolic ref)|^hint: |^HEAD is now at |^\s*\* \[new (?:branch|tag|ref)\] |^tput: No value for|ttyname failed: Inappropriate ioctl|warning: setlocale: ",
        matches=("fatal: No names found, cannot describe anything.",),
        ignores=("fatal: bad object 1a2b3c4",),
    ),
)
