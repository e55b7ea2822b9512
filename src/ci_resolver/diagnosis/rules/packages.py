"""The systems' package managers."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "system-package-missing",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"^E: (?:Unable to locate package (\S+)|Package '([^']+)' has no installation candidate|Version '.*' for '.*' was not found|Unable to correct problems)|^ERROR: (?:unable to select packages|unsatisfiable constraints)|^Error: Unable to find a match|^Error: No available formula|^error: target not found: ",
        matches=("E: Unable to locate package libcart-dev",),
        ignores=("Selecting previously unselected package libcart-dev.",),
        advice="Correct the package's name or version for this release of the system.",
    ),
    Rule(
        "mirror-syncing",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"^E: Failed to fetch .*(?:Hash Sum mismatch|File has unexpected size|Connection (?:failed|timed out)|Unable to connect to)|^ERROR: .*temporary error \(try again later\)",
        matches=("E: Failed to fetch http://example.com/Packages.gz  Hash Sum mismatch",),
        ignores=("E: Failed to fetch http://example.com/a.deb  404  Not Found",),
        advice="The mirror was unavailable for a moment: run the job again.",
        retryable=True,
    ),
    Rule(
        "package-lock-held",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"^E: Could not get lock \S+.*(?:It is held by process|Resource temporarily unavailable)",
        matches=("E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 12 (apt-get)",),
        ignores=("Waiting for cache lock",),
        advice="Another installer was running: run the job again.",
        retryable=True,
    ),
    Rule(
        "package-source-broken",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"^E: (?:Failed to fetch|The repository |Unable to fetch some archives|There were unauthenticated|Sub-process \S+ returned an error)|^The following packages have unmet dependencies|Failed to download metadata for repo|Cannot find a valid baseurl for repo|^Error: (?:Failed to download resource|SHA256 mismatch|The `brew link` step|\S+ has been disabled because)|^dpkg: error processing"
        r"|^E: (?:GPG error|Repository '.*' changed its|Release file for |Some index files failed|Unmet dependencies|Clearsigned file)"
        r'|^The command "sudo (?:-E )?apt-(?:get|add-repository) .*failed and exited|^apt-get install failed'
        r"|^Error: (?:GPG check FAILED|Failed to download packages|Download failed)|^error: failed (?:retrieving file|to synchronize)"
        r"|not installed\. (?:The package was not found|An error occurred during)|^Error: Failed to find package ",
        matches=(
            "E: Failed to fetch http://example.com/a.deb  404  Not Found",
            "E: Release file for http://example.com/InRelease is expired",
            'The command "sudo -E apt-get -yq install cart" failed and exited with 100 during .',
            "Error: GPG check FAILED",
            "cart not installed. The package was not found with the source(s) listed.",
        ),
        ignores=("Fetched 12 MB in 1s",),
    ),
    Rule(
        "package-source-warning",
        Class.DEPENDENCY,
        Kind.HINT,
        r"^W: (?:Failed to fetch|GPG error|Some index files failed)|^Err:\d+ |^No package \S+ available",
        matches=("W: GPG error: http://example.com stable InRelease: NO_PUBKEY 1234",),
        ignores=("Hit:1 http://example.com stable InRelease",),
    ),
    Rule(
        "package-chatter",
        Class.UNKNOWN,
        Kind.NOISE,
        r"^debconf: |^dpkg-preconfigure: unable to re-open|^update-alternatives: |^invoke-rc\.d: |^(?:Get:\d+|Unpacking|Setting up|Preparing to unpack|Selecting previously unselected) |^\(\d+/\d+\) Installing |^WARNING: apt does not have a stable CLI",
        matches=("Setting up libgpg-error0:amd64 (1.46-1) ...",),
        ignores=("dpkg: error processing package cart (--configure):",),
    ),
)
