"""Go."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "go-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"^go: .*requires go >= [\d.]+",
        matches=("go: go.mod requires go >= 1.99 (running go 1.22.0; GOTOOLCHAIN=local)",),
        ignores=("go: downloading example.com/x v1.0.0",),
        advice="Run the check with the version of Go that go.mod asks for.",
    ),
    Rule(
        "go-no-such-version",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"invalid version: unknown revision|^go: .*no matching versions for query|module lookup disabled by GOPROXY=off",
        matches=("go: example.com/x@v9.0.0: invalid version: unknown revision v9.0.0",),
        ignores=("go: added example.com/x v1.0.0",),
        advice="Correct the requirement in go.mod, or download the module first.",
    ),
    Rule(
        "go-cgo-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r'^go: -\w+ requires cgo|^cgo: C compiler "([^"]+)" not found',
        matches=("go: -race requires cgo; enable cgo by setting CGO_ENABLED=1",),
        ignores=("# runtime/cgo",),
        advice="Install a C compiler, and set CGO_ENABLED=1.",
    ),
)
