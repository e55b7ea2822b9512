"""The shell, make and the machine."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "disk-full",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"(?i)no space left on device|disk quota exceeded|not enough space on the disk|You don't have enough free space in",
        matches=("OSError: [Errno 28] No space left on device", "Error: ENOSPC: no space left on device, write"),
        ignores=("test_reports_no_space_left PASSED",),
        advice="Free disk space on the machine, then run the check again.",
    ),
    Rule(
        "out-of-memory",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"JavaScript heap out of memory|[Cc]annot allocate memory|^MemoryError\b|^fatal error: (?:runtime: )?out of memory|\bOOMKilled\b|^Killed$|: line \d+: +\d+ Killed\b|java\.lang\.OutOfMemoryError|Killed signal terminated program|internal compiler error: Killed|virtual memory exhausted|LLVM ERROR: out of memory|Out of memory: Kill|insufficient memory for the Java Runtime|Allowed memory size of \d+ bytes exhausted"
        r"|\[ERROR\] (?:Java heap space|GC overhead limit)"
        r"|\(signal: 9, SIGKILL: kill\)|\bld terminated with signal 9|unable to execute command: Killed"
        r"|^error: linking with `\S+` failed: signal: 9|/(?:compile|link): signal: killed"
        r"|^g?make(?:\[\d+\])?: \*\*\* .*\] Killed$|^cc1\w*: out of memory"
        r"|The paging file is too small|fatal error C1060:",
        matches=(
            "[ERROR] Java heap space -> [Help 1]",
            "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory",
            "Killed",
            "run.sh: line 3:  412 Killed   pytest",
            "c++: fatal error: Killed signal terminated program cc1plus",
            "collect2: fatal error: ld terminated with signal 9 [Killed]",
            "error: linking with `cc` failed: signal: 9 (SIGKILL)",
            "make[2]: *** [cart.o] Killed",
            "The paging file is too small for this operation to complete.",
        ),
        ignores=("Killed 3 mutants", "except MemoryError:"),
        advice="Give the check more memory, or find what made it need more.",
    ),
    Rule(
        "command-not-found",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"""^(?:\S*/)?(?:ba|da|z|a)?sh: (?:(?:line )?\d+: )?(?:exec: )?([^\s:]+): (?:command )?not found$|^\S+: (?:line )?\d+: (?:exec: )?([^\s:]+): (?:command )?not found$|^zsh:(?:\d+:)? command not found: (\S+)|^g?make(?:\[\d+\])?: ([^\s:]+): (?:No such file or directory|[Cc]ommand not found)$|^(?:\S*/)?env: (?:'|‘)?([\w./+-]+)(?:'|’)?: No such file or directory|^(?:pyenv|rbenv|nodenv): ([^\s:]+): command not found|exec: "([^"]+)": executable file not found|^(?:\S*/)?(?:ba)?sh: (?:line \d+: )?([^\s:]*bin/[^\s:]+): No such file or directory|'([^']+)' is not recognized as (?:an internal or external command|(?:the|a) name of a cmdlet)|Unable to locate executable file: ([\w-]+)|^bundler: command not found: (\S+)|^xargs: (\S+): No such file|^sudo: (\S+): command not found""",
        matches=(
            "bash: line 1: ruff: command not found",
            "/bin/sh: 1: jest: not found",
            "sh: eslint: command not found",
            "./check.sh: line 4: mypy: command not found",
            "zsh: command not found: cargo",
            "make[1]: pytest: No such file or directory",
            "/usr/bin/env: ‘node’: No such file or directory",
            "pyenv: tox: command not found",
            "bash: line 1: .venv/bin/python: No such file or directory",
            "'mvn' is not recognized as an internal or external command,",
        ),
        ignores=(
            "E   assert 'sh: 1: jest: not found' in stderr",
            "error: user: not found",
            "cat: notes.txt: No such file or directory",
        ),
        advice="Install the missing program, or put it on PATH.",
    ),
    Rule(
        "permission-denied",
        Class.PERMISSION,
        Kind.ROOT,
        r"(?i): permission denied(?:$|[,:]| \(publickey)|\[Errno 13\] Permission denied|: Read-only file system|\[Errno 30\] Read-only",
        matches=(
            "bash: ./run.sh: Permission denied",
            "Error: EACCES: permission denied, mkdir '/opt/x'",
            "git@example.com: Permission denied (publickey).",
        ),
        ignores=("ok 3 - shows permission denied to guests",),
        advice="Give the check access to what it was refused.",
    ),
    Rule(
        "binary-incompatible",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"version `GLIBC(?:XX)?_[\d.]+' not found|(?i:: exec format error)"
        r"|: Bad CPU type in executable|version `CXXABI_[\d.]+' not found",
        matches=(
            "node: /lib/libc.so.6: version `GLIBC_2.28' not found",
            "bash: ./tool: cannot execute binary file: Exec format error",
            "bash: ./tool: Bad CPU type in executable",
        ),
        ignores=("checking for GLIBC_2.28... yes",),
        advice="Use a build of the program that is made for this system.",
    ),
    Rule(
        "shared-library-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"([\w.+-]+\.so[\d.]*): cannot open shared object file"
        r"|^dyld(?:\[\d+\])?: Library not loaded: (\S+)",
        matches=(
            "chrome: error while loading shared libraries: libnss3.so: cannot open shared object file: No such file or directory",
            "dyld[12]: Library not loaded: libcart.dylib",
        ),
        ignores=("linking libnss3.so",),
        advice="Install the system package that provides the library.",
    ),
    Rule(
        "docker-unavailable",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"^(?:docker: |ERROR: )?Cannot connect to the Docker daemon"
        r"|Could not find a valid Docker environment",
        matches=(
            "docker: Cannot connect to the Docker daemon. Is the docker daemon running?",
            "Could not find a valid Docker environment. Please see logs",
        ),
        ignores=("Connected to the Docker daemon",),
        advice="Run the check where a Docker daemon is available.",
    ),
    Rule(
        "make-target-missing",
        Class.BUILD,
        Kind.ROOT,
        r"^g?make(?:\[\d+\])?: \*\*\* No rule to make target ['`]([^']+)",
        matches=("make: *** No rule to make target 'lint'.  Stop.",),
        ignores=("make: *** [Makefile:3: lint] Error 1",),
        advice="Add the target to the Makefile, or correct its name.",
    ),
    Rule(
        "system-limit",
        Class.INFRASTRUCTURE,
        Kind.CAUSE,
        r"[Tt]oo many open files|fork: (?:retry: )?Resource temporarily unavailable|System limit for number of file watchers|: Input/output error"
        r"|: Stale file handle|failed to create new OS thread|^runtime/cgo: pthread_create failed"
        r"|^memory allocation of \d+ bytes failed",
        matches=(
            "bash: fork: Resource temporarily unavailable",
            "cp: cannot open 'cart': Stale file handle",
            "memory allocation of 1024 bytes failed",
        ),
        ignores=("open files (-n) 65536",),
    ),
    Rule(
        "display-missing",
        Class.MISSING_CAPABILITY,
        Kind.CAUSE,
        r"[Cc]annot open display|Missing X server or|could not connect to display|Executable doesn't exist at |No binary for \w+ browser|Found no NVIDIA driver"
        r"|x86(?:_64)? emulation currently requires hardware acceleration|Could not access KVM kernel module|no CUDA-capable device is detected|No CUDA GPUs are available|could not select device driver",
        matches=(
            "Gtk-WARNING **: cannot open display: :99",
            "RuntimeError: No CUDA GPUs are available",
        ),
        ignores=("export DISPLAY=:99",),
    ),
)
