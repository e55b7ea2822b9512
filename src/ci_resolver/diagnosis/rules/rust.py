"""Rust."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "cargo-command-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"^error: no such (?:sub)?command: `([^`]+)`|^error: '([\w-]+)' is not installed for the toolchain|^error: linker `([^`]+)` not found",
        matches=("error: no such command: `nextest`", "error: linker `cc` not found"),
        ignores=("error: no such field: `total`",),
        advice="Install the missing part of the toolchain.",
    ),
    Rule(
        "rust-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"^error: rustc [\d.]+ is not supported by|cannot be built because it requires rustc",
        matches=("error: rustc 1.70.0 is not supported by the following package:",),
        ignores=("rustc 1.70.0 (90c541806 2023-05-31)",),
        advice="Run the check with a newer Rust toolchain.",
    ),
    Rule(
        "cargo-no-such-version",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"^error: (?:failed to select a version for|no matching package named)",
        matches=('error: failed to select a version for the requirement `cart = "^99"`',),
        ignores=("     Locking 3 packages to latest compatible versions",),
        advice="Correct the dependency in Cargo.toml: no available version satisfies it.",
        follows_outage=True,
    ),
)
