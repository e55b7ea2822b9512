"""What a log has to hold for each reader to be worth loading. RE2, with ^ and $ at each line."""

TYPE_CHECKERS_MYPY = (
    r"^Found \d+ errors? in \d+ files? \(|^Success: no issues found in |\.pyi?:[\d:]+ error: .*  \[[a-z-]+\]$"
)
TYPE_CHECKERS_TSC = r"\berror TS\d+: "
RUFF = (
    r"^Found \d+ errors?(?:\.$| \(\d+ fixed)|^All checks passed!$|^\d+ files? (?:would be re|already )formatted"
    r"|^Would reformat: |^error: Failed to parse |^(?:[A-Z]+\d+|invalid-syntax:|unformatted:) .*\n *--> "
)
ESLINT = r"^✖ \d+ problems? \(\d+ errors?, \d+ warnings?\)$"
RUST_BUILD = r"^(?:error|warning)(?:\[E\d+\])?: .*\n *--> .*\.rs:"
GO_TOOLS_BUILD = r"^(?:vet: )?[^\s:]+\.go:\d+:\d+: ."
GO_TOOLS_FORMAT = r"^diff (?:-u )?\S+\.go\.orig |^[^\s:]+\.go$"
FORMATTERS_BLACK = r"^would reformat |^(?:All done|Oh no)! "
FORMATTERS_PRETTIER = (
    r"^Checking formatting\.\.\.$|^\[warn\] Code style issues"
    r"|^[^\s:]+\.(?:[cm]?[jt]sx?|json[5c]?|s?css|less|html|vue|mdx?|ya?ml|graphql)$"
)
FORMATTERS_ISORT = r"^ERROR: .+ Imports are incorrectly sorted"
FORMATTERS_RUSTFMT = r"^Diff in .+\.rs(?: at line |:)\d+:$"
FORMATTERS_CLANG = r": error: code should be clang-formatted"
BIOME = r" (?:format|parse|organizeImports|(?:lint|assists?)/\S+) +(?:FIXABLE +)?━"
PRE_COMMIT = r"^- files were modified by this hook$"
LOCK_FILES = (
    r"uv\.lock` needs to|poetry\.lock (?:was last|is not)|`npm ci` can only|^error: (?:cannot update )?the lock file "
    r"|go\.mod needed|missing go\.sum|replaced but not required|^(?:diff| M) .*go\.(?:mod|sum)\b"
)

CRASHES_PYTHON = r'^Traceback \(most recent call last\):$|^  File ".*", line \d+$'
CRASHES_NODE = r"^Node\.js v\d+\.\d+\.\d+$"
LOCATED = r"^\S+\.\w+:\d+(?::\d+)?:? \S"
