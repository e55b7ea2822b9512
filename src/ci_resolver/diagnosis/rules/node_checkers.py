"""JavaScript and TypeScript: compilers, bundlers, linters and formatters."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "tsc-error",
        Class.BUILD,
        Kind.CAUSE,
        r"(?:(?P<path>[^\s:(]+)[(:](?P<line>\d+)[,:]\d+\)?(?::| -) )?\berror (?P<code>(?:TS|NG)\d+): ",
        matches=("src/cart.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",),
        ignores=("Found 0 errors. Watching for file changes.",),
    ),
    Rule(
        "bundler-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^ERROR in \S|Module not found: (?:Error: )?Can|^Module (?:build|parse) failed|^\s*(?:✘|X) \[ERROR\] |Rollup failed to resolve import|^(?:\[!\] )?RollupError: |^Type error: |Docusaurus found broken links|^Error occurred prerendering page",
        matches=("Module not found: Error: Can't resolve './cart' in 'src'",),
        ignores=("webpack 5.90.0 compiled successfully",),
    ),
    Rule(
        "bundler-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"^Failed to compile\.|compiled with [1-9]\d* errors?|^error during build:|Build failed (?:with \d+ errors?|in \d|because of webpack)|^> Build error occurred"
        r"|^Treating warnings as errors because",
        matches=(
            "Failed to compile.",
            "Treating warnings as errors because process.env.CI = true.",
        ),
        ignores=("compiled with 2 warnings",),
    ),
    Rule(
        "eslint-error",
        Class.LINT,
        Kind.CAUSE,
        r"^\s*(?P<line>\d+):\d+ +(?:error|Error:|✖|×) +\S(?:.*  (?P<code>[@\w/-]+)$)?",
        matches=("  3:7  error  'total' is never used  no-unused-vars",),
        ignores=("  3:7  warning  Unexpected console statement  no-console",),
    ),
    Rule(
        "eslint-warning",
        Class.LINT,
        Kind.HINT,
        r"^\s*(?P<line>\d+):\d+ +(?:warning|Warning:|⚠) +\S",
        matches=("  3:7  warning  Unexpected console statement  no-console",),
        ignores=("12:30 warnings are on",),
    ),
    Rule(
        "js-lint",
        Class.LINT,
        Kind.CAUSE,
        r"^(?:ERROR: (?:\(\S+\) )?|\s*)(?P<path>[^\s:\[]+\.(?:[cm]?[jt]sx?|json|css|vue))(?:\[\d+, \d+\]: |: line \d+, col \d+, |:\d+:\d+ (?:lint|assist)/\S+| (?:format|organizeImports) (?:━)+|:\d+:\d+: [A-Z])",
        matches=("src/cart.ts:3:7 lint/style/useConst FIXABLE", "ERROR: src/cart.ts[3, 7]: Missing semicolon"),
        ignores=("    at src/cart.ts:3:7",),
    ),
    Rule(
        "prettier-file",
        Class.LINT,
        Kind.HINT,
        r"^\[warn\] (?P<path>\S+\.\w+)$",
        matches=("[warn] src/cart.ts",),
        ignores=("[warn] there were 2 deprecations",),
    ),
    Rule(
        "js-lint-failed",
        Class.LINT,
        Kind.SUMMARY,
        r"^\s*(?:✖|×) \d+ problems? \([1-9]|ESLint found too many warnings|Code style issues (?:were )?found in|^Lint errors found in the listed files|Some errors were emitted while running checks",
        matches=("✖ 3 problems (3 errors, 0 warnings)",),
        ignores=("✖ 3 problems (0 errors, 3 warnings)",),
    ),
    Rule(
        "js-checks-passed",
        Class.UNKNOWN,
        Kind.SUCCESS,
        r"^All matched files use Prettier code style|[Cc]ompiled successfully|^All files pass linting|^found 0 vulnerabilities",
        matches=("All matched files use Prettier code style!",),
        ignores=("Checking formatting...",),
    ),
)
