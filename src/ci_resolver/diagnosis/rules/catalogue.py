"""The rules that ship. Where two of one kind match a line, the earlier wins."""

from ci_resolver.diagnosis.rules import (
    go,
    jvm,
    jvm_builds,
    native,
    network,
    node,
    node_checkers,
    python,
    python_checkers,
    release,
    runners,
    rust,
    security,
    system,
)

# Many tools copy the wording of C compilers and shells, so those come last.
RULES = (
    *runners.RULES,
    *system.RULES,
    *security.RULES,
    *release.RULES,
    *network.RULES,
    *jvm.RULES,
    *jvm_builds.RULES,
    *python.RULES,
    *python_checkers.RULES,
    *node.RULES,
    *node_checkers.RULES,
    *go.RULES,
    *rust.RULES,
    *native.RULES,
)
