"""Rust."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "cargo-command-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"^error: no such (?:sub)?command: `([^`]+)`|^error: '([\w-]+)' is not installed for the toolchain|^error: linker `([^`]+)` not found"
        r"|^error: toolchain '([^']+)' is not installed|^error: rustup could not choose a version|= note: the `(\S+)` target may not be installed"
        r"|Unable to find libclang|Could not find `(protoc)`|The system library `(\S+)` required by crate|Could not find directory of OpenSSL installation",
        matches=(
            "error: no such command: `nextest`",
            "error: linker `cc` not found",
            "error: toolchain 'nightly' is not installed",
            "The system library `cart` required by crate `cart-sys` was not found.",
        ),
        ignores=("error: no such field: `total`",),
        advice="Install the missing part of the toolchain.",
    ),
    Rule(
        "rust-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"^error: rustc [\d.]+ is not supported by|cannot be built because it requires rustc|feature `edition\d+` is required|lock file version \S+ (?:requires|was found)|^error\[E0554\]"
        r"|^error\[E0658\]: use of unstable library feature|only accepted on the nightly (?:compiler|channel)",
        matches=(
            "error: rustc 1.70.0 is not supported by the following package:",
            "error: the option `Z` is only accepted on the nightly compiler",
        ),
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
    Rule(
        "cargo-fetch-failed",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^error: failed to (?:download|get `|fetch|load source for dependency)"
        r"|^error: (?:failed to (?:sync|update registry|query replaced source|verify the checksum)|could not find `\S+` in registry|[Uu]nable to update registry)",
        matches=(
            "error: failed to get `cart` as a dependency of package `shop`",
            "error: could not find `cart` in registry `crates-io` with version `*`",
        ),
        ignores=("  Downloaded cart v1.0.0",),
    ),
    Rule(
        "cargo-lock-stale",
        Class.LINT,
        Kind.CAUSE,
        r"^error: (?:the lock file .* needs to be updated|cannot update the lock file)",
        matches=("error: the lock file Cargo.lock needs to be updated but --locked was passed",),
        ignores=("    Updating Cargo.lock",),
    ),
    Rule(
        "rustc-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^error\[(?P<code>E\d+)\]: |^error: (?:linking with `|cannot find (?:macro|attribute)|expected .*, found |failed to (?:parse manifest|run custom build command)|unresolved link to)"
        r"|^thread '(?:rustc|<unnamed>)'(?: \(\d+\))? panicked at (?:.*[ /])?compiler/|^thread 'rustc'|^error: (?:internal compiler error|the compiler unexpectedly panicked)"
        r"|^\s*thread 'main'(?: \(\d+\))? panicked at .*\bbuild\.rs:\d"
        r"|^error: (?:couldn't read |failed to (?:load manifest|verify package tarball)|public documentation for|unexpected closing delimiter|this file contains an unclosed|none of the selected packages|package ID specification)",
        matches=(
            "error[E0308]: mismatched types",
            "thread 'rustc' panicked at compiler/rustc_middle/src/ty.rs:9:5:",
            "  thread 'main' panicked at build.rs:9:5:",
            "error: couldn't read src/cart.rs: No such file or directory",
        ),
        ignores=("For more information, try `rustc --explain E0308`.",),
    ),
    Rule(
        "rust-lint",
        Class.LINT,
        Kind.CAUSE,
        r"^error: (?:unused (?:imports?|variable)|.* (?:is|are) never (?:used|read|constructed)|variable does not need to be mutable|this .* (?:can be|could be|has too many)|redundant |useless |unneeded |needless )"
        r"|^error: (?:called `\S+` on |you (?:seem to be|should consider|are )|manual(?:ly)? (?:implementation|reimplementing)|unnecessary |variables can be used directly|using `clone` on|the following explicit lifetimes)",
        matches=(
            "error: unused import: `std::fmt`",
            "error: variables can be used directly in the `format!` string",
        ),
        ignores=("warning: unused import: `std::fmt`",),
    ),
    Rule(
        "clippy-denied",
        Class.LINT,
        Kind.SUMMARY,
        r"= note: `(?:-D |#\[deny\()(?P<code>clippy::[\w-]+)",
        matches=("  = note: `-D clippy::needless-return` implied by `-D warnings`",),
        ignores=("  = note: `#[warn(clippy::needless_return)]` on by default",),
    ),
    Rule(
        "rustfmt-diff",
        Class.LINT,
        Kind.CAUSE,
        r"^Diff in (?P<path>\S+?)(?: at line |:)(?P<line>\d+):",
        matches=("Diff in src/lib.rs:12:",),
        ignores=("Diff is empty",),
        advice="Run `cargo fmt`.",
    ),
    Rule(
        "rust-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:test|----) (?P<test>(?:[^\se]\S*|e[^\sn]\S*|en[^\sd]\S*|end\S+)(?: - .*\(line \d+\))?)(?: - should panic)?(?: \.\.\. FAILED| stdout ----)$",
        matches=("test cart::total ... FAILED", "---- cart::total stdout ----"),
        ignores=(
            "test passed",
            "---- end stdout ----",
        ),
    ),
    Rule(
        "nextest-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^\s*(?:TRY \d+ )?(?:FAIL|SIGSEGV|SIGABRT|SIGILL|SIGBUS|ABORT|TIMEOUT) \[ *[\d.]+s\](?: \(.*\))? \S+ (?P<test>\S+)$",
        matches=("        FAIL [   0.004s] shop cart::total",),
        ignores=("        PASS [   0.004s] shop cart::total",),
    ),
    Rule(
        "rust-test-died",
        Class.TEST,
        Kind.CAUSE,
        r"process didn't exit successfully: `\S+[/\\]deps[/\\].*(?:SIGSEGV|SIGABRT|SIGILL|SIGBUS|STATUS_)"
        r"|Failed to (?:get test coverage|run tests: )|Test failed during run|Coverage is below the failure threshold"
        r"|^error: Undefined Behavior: |^Test executable failed \(",
        matches=(
            "  process didn't exit successfully: `target/debug/deps/cart-1a` (signal: 11, SIGSEGV: invalid memory reference)",
            'Error: "Failed to get test coverage! Error: Failed to run tests: Error: Timed out waiting for test response"',
            "error: Undefined Behavior: dangling reference",
        ),
        ignores=("91.00% coverage, 91/100 lines covered",),
    ),
    Rule(
        "rust-test-slow",
        Class.TEST,
        Kind.HINT,
        r"^test (?P<test>\S+) has been running for over \d+ seconds",
        matches=("test cart::total has been running for over 60 seconds",),
        ignores=("test cart::total ... ok",),
    ),
    Rule(
        "rust-panic",
        Class.TEST,
        Kind.CAUSE,
        r"^\s*thread '(?P<test>[^']+)'(?: \(\d+\))? (?:panicked at (?:'.*', )?(?:(?P<path>[^\s:]+):(?P<line>\d+))?|has overflowed its stack)",
        matches=("thread 'cart::total' panicked at src/lib.rs:9:5:",),
        ignores=("test cart::total - should panic ... ok",),
    ),
    Rule(
        "rust-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^test result: FAILED|^error: (?:test|doctest|test run) failed|^\s+Summary \[.* [1-9]\d* (?:failed|timed out)"
        r"|^error: \d+ targets? failed:",
        matches=(
            "test result: FAILED. 2 passed; 1 failed",
            "error: 2 targets failed:",
        ),
        ignores=("test result: ok. 3 passed; 0 failed",),
    ),
    Rule(
        "rust-build-failed",
        Class.UNKNOWN,
        Kind.SUMMARY,
        r"^error: (?:[Cc]ould not (?:compile|document) `|aborting due to )",
        matches=("error: could not compile `cart` (lib) due to 1 previous error",),
        ignores=("   Compiling cart v0.1.0",),
    ),
    Rule(
        "rust-passed",
        Class.TEST,
        Kind.SUCCESS,
        r"^test result: ok\.",
        matches=("test result: ok. 3 passed; 0 failed",),
        ignores=("test result: FAILED. 2 passed; 1 failed",),
    ),
    Rule(
        "cargo-chatter",
        Class.UNKNOWN,
        Kind.NOISE,
        r"^\s+(?:Compiling|Checking|Downloaded|Downloading|Fresh|Adding) \S+ v\d|^warning: build failed, waiting for other jobs",
        matches=("   Compiling quick-error v2.0.1",),
        ignores=("error: could not compile `cart`",),
    ),
)
