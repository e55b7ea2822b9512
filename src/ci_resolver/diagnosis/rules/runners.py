"""The CI services themselves: their runners, limits and cancellations."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "runner-label-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"while awaiting a runner for|No runner matching the specified labels|No matching runner available|This job is stuck because|No agent found in pool|There are no nodes with the label|No image label found to route agent pool",
        matches=("The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s",),
        ignores=("Waiting for a runner to pick up this job...",),
        advice="Correct the runner's label, or bring such a runner online.",
    ),
    Rule(
        "runner-lost",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"lost communication with the server|The (?:runner|agent) has received a shutdown signal|Operating system is shutting down for computer|We stopped hearing from agent|Job failed(?: \(system failure\))?: aborted: |Agent was removed|hudson\.remoting\.ChannelClosedException|Agent went offline during the build|[Ee]xited with status -1 \(agent lost\)"
        r'|^ERROR: Job failed.*(?:pods? "\S+" not found|error dialing backend|[Pp]od .*(?:was deleted|disrupted|evicted))'
        r"|^ERROR: Job failed \(system failure\): .*(?:Cannot connect to the Docker|unexpected EOF|No such container)"
        r"|terminated in response to imminent node shutdown"
        r"|hudson\.remoting\.RequestAbortedException|\bAgentOfflineException",
        matches=(
            "The hosted runner lost communication with the server.",
            'ERROR: Job failed (system failure): pods "runner-1" not found',
            "ERROR: Job failed (system failure): Error: No such container: 1a2b",
            "Pod was terminated in response to imminent node shutdown.",
            "hudson.remoting.RequestAbortedException: channel closed",
        ),
        ignores=("Listening for Jobs",),
        advice="The runner went away: run the job again.",
        retryable=True,
    ),
    Rule(
        "runner-never-started",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"timed out waiting for pod to start|The job was not acquired by Runner|GitHub Actions has encountered an internal error|An error occurred while (?:generating the build script|provisioning resources)"
        r"|[Pp]od failed to come online|waiting for pod running: (?:timed out|pod status)"
        r"|etcdserver: (?:request timed out|leader changed)"
        r"|An error occurred while booting|failed to be acquired \(\d+ attempts"
        r"|Unschedulable: .*nodes are available",
        matches=(
            'Unschedulable: "0/1 nodes are available: 1 Insufficient cpu."',
            "Error: pod failed to come online with error: backoff timeout",
            "ERROR: Job failed (system failure): prepare environment: timed out waiting for pod to start",
            "ERROR: Job failed (system failure): etcdserver: request timed out",
            "The job repeatedly failed to be acquired (5 attempts).",
        ),
        ignores=("Waiting for pod ci/runner-1 to be running, status is Pending",),
        advice="The service did not start the job: run it again.",
        retryable=True,
    ),
    Rule(
        "job-time-limit",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"has exceeded the maximum execution time of|execution took longer than \S+ seconds|The job exceeded the maximum time limit for|ran longer than the maximum time of|Build timed out \(after \d+|^Timeout has been exceeded|Build execution time has reached the maximum",
        matches=("The job has exceeded the maximum execution time of 1h30m0s",),
        ignores=("timeout-minutes: 90",),
        advice="Find what took the time, or raise the job's limit.",
    ),
    Rule(
        "step-stalled",
        Class.INFRASTRUCTURE,
        Kind.CAUSE,
        r"The (?:action|task) (?:'.*' )?has timed out|No output has been received in the last|Too long with no output|^Timeout \(\d+ minutes\) reached",
        matches=("Too long with no output (exceeded 10m0s)",),
        ignores=("no_output_timeout: 30m",),
        advice="Look at what ran last: it may have hung.",
    ),
    Rule(
        "log-limit",
        Class.INFRASTRUCTURE,
        Kind.CAUSE,
        r"The job exceeded the maximum log length|The log length has exceeded the limit",
        matches=("The job exceeded the maximum log length, and has been terminated.",),
        ignores=("Setting the maximum log length",),
    ),
    Rule(
        "runner-quota",
        Class.INFRASTRUCTURE,
        Kind.ROOT,
        r"The job was not started because|Artifact storage quota has been hit|No more (?:CI|compute) minutes available|No hosted parallelism has been purchased|account is locked due to a billing issue"
        r"|(?:is over its data quota|exceeded its LFS budget)|is forbidden: exceeded quota",
        matches=(
            "Failed to CreateArtifact: Artifact storage quota has been hit.",
            "batch response: This repository is over its data quota.",
            'pods "runner-1" is forbidden: exceeded quota: compute',
        ),
        ignores=("Artifact has been successfully uploaded",),
        advice="Ask the account's owner to settle its billing or raise its quota.",
    ),
    Rule(
        "runner-system-failure",
        Class.INFRASTRUCTURE,
        Kind.CAUSE,
        r"Job failed \(system failure\)|^ERROR: (?:Preparation failed|Job failed: .*(?:failed to pull image|image pull failed))|One or more containers failed to start|Failed to initialize container|The node was low on resource"
        r"|^ERROR: (?:Failed to (?:create|start) container|Uploading artifacts .*(?:too large|Too Large))"
        r"|\d+/\d+ nodes are available: \d+ Insufficient|Executing the custom container implementation failed"
        r"|^(?:docker: )?Error response from daemon: (?:failed to (?:create|register layer)|driver failed|error creating overlay)"
        r"|^sccache: error: (?:Server startup failed|Timed out waiting|failed to execute compile)"
        r"|Gradle build daemon disappeared unexpectedly|^> Timeout waiting to lock "
        r"|Timeout waiting for emulator to boot|^fatal: Unable to create '\S+\.lock': File exists"
        r'|^(?:ERROR: |docker: )?error during connect: |^ERROR: Job failed: pod "\S+" status is'
        r"|Failed to (?:Create|Finalize)Artifact: Unable to make request",
        matches=(
            "ERROR: Job failed (system failure): prepare environment: exit status 1",
            'ERROR: Uploading artifacts as "archive" to coordinator... too large archive',
            'Unschedulable: "0/9 nodes are available: 9 Insufficient cpu."',
            "Executing the custom container implementation failed.",
            "docker: Error response from daemon: driver failed programming external connectivity",
            "sccache: error: Server startup failed: cache storage failed to read",
            "Gradle build daemon disappeared unexpectedly (it may have been killed)",
            "Error: Timeout waiting for emulator to boot.",
            "fatal: Unable to create '.git/index.lock': File exists.",
            'error during connect: Get "http://example.com/v1/info": EOF',
            "Failed to FinalizeArtifact: Unable to make request: ECONNRESET",
        ),
        ignores=("ERROR: Job failed: exit code 1",),
    ),
    Rule(
        "runner-low-disk",
        Class.INFRASTRUCTURE,
        Kind.HINT,
        r"You are running out of disk space|Free disk space on \S+ is lower than",
        matches=("You are running out of disk space.",),
        ignores=("Free disk space: 20 GB",),
    ),
    Rule(
        "job-cancelled",
        Class.STALE,
        Kind.SUMMARY,
        r"The operation was canceled\.|The run was canceled by|Canceling since a higher priority waiting request|The (?:strategy configuration|job) was canceled because|Job failed: canceled|^Finished: ABORTED|^Aborted by \S|^Superseded by |^Build was (?:aborted|canceled)"
        r"|^received SIGINT$|\b(?:[Ss]tep|[Jj]ob|[Bb]uild) (?:was )?cancell?ed by ",
        matches=(
            "Step cancelled by the workflow",
            "The operation was canceled.",
        ),
        ignores=("cancel-in-progress: true",),
    ),
    Rule(
        "commit-gone",
        Class.STALE,
        Kind.CAUSE,
        r"^fatal: (?:[Cc]ouldn't find remote ref refs/(?:pull|merge-requests)/|reference is not a tree)"
        r"|^fatal: [Cc]ouldn't find remote ref ",
        matches=(
            "fatal: couldn't find remote ref refs/heads/topic",
            "fatal: couldn't find remote ref refs/pull/7/merge",
        ),
        ignores=("HEAD is now at 1a2b3c4",),
    ),
    Rule(
        "workflow-invalid",
        Class.BUILD,
        Kind.CAUSE,
        r"The (?:workflow|template) is not valid|Invalid workflow file|Can't find 'action\.yml'|Unable to resolve action |Unable to process file command|^WorkflowScript: \d+: |No such DSL method|uses a deprecated version of `actions/",
        matches=("The template is not valid. ci.yml (Line: 9, Col: 3): Unexpected value ''",),
        ignores=("Download action repository 'example/setup@v1'",),
    ),
    Rule(
        "action-download",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"Failed to resolve action download info|Docker pull failed with exit code \d+$|Failed to download archive '"
        r"|An action could not be found at the URI"
        r"|Artifact not found for name|Unable to find (?:an|any) artifacts? (?:with|for) |^(?:Error: )?no (?:valid )?artifacts found"
        r"|^ERROR: Downloading artifacts from coordinator|could not retrieve the needed artifacts"
        r"|Failed to restore cache entry\. Exiting as fail-on-cache-miss",
        matches=(
            "Failed to resolve action download info.",
            "An action could not be found at the URI 'https://example.com/a.tar.gz'",
            "Artifact not found for name: dist",
            "ERROR: Downloading artifacts from coordinator... not found",
            "Failed to restore cache entry. Exiting as fail-on-cache-miss is set.",
        ),
        ignores=("Getting action download info",),
    ),
    Rule(
        "runtime-unavailable",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"[Vv]ersion '?\S+ with arch(?:itecture)? \S+ (?:was )?not found|Unable to find (?:Node|Go) version|Could not find satisfied version for|^Unable to download \S+ archive"
        r"|Unable to find (?:\w+ )?version '?\S+ for platform|^(?:Error: )?Unknown version \S+ for \w+ on "
        r"|^Version '\S+' not found - try `nvm|^Requested binary installation but no rubies",
        matches=(
            "The version '3.6' with architecture 'x64' was not found for Ubuntu 24.04.",
            "Error: Unknown version 9.9 for ruby on ubuntu-24.04",
            "Version '99' not found - try `nvm ls-remote` to browse available versions.",
        ),
        ignores=("Successfully set up CPython (3.12.1)",),
    ),
    Rule(
        "secret-missing",
        Class.PERMISSION,
        Kind.ROOT,
        r"Input required and not supplied: (\S*(?i:token|key|password|secret)\S*)|\b([A-Z_]*(?:TOKEN|API_KEY|SECRET|PASSWORD))`?(?: environment variable)? (?:is )?(?:not set|required|missing|empty|must be set)|Unable to locate credentials|Could not load credentials from any providers|Username and password required|Could not find credentials entry with ID|Unable to get ACTIONS_ID_TOKEN_REQUEST|Token required because|set the GH_TOKEN environment variable"
        r"|Input required and not supplied: (\S*(?i:webhook|credential|login|user)\S*)"
        r"|Parameter token or opts\.auth is required"
        r'|The ssh-private-key argument is empty|^Error loading key "\S+": '
        r"|^gpg: (?:signing failed: No secret key|no default secret key)"
        r"|^error: no (?:upload )?token found|^(?:Error: )?(?:Password|Username) required$"
        r'|must specify exactly one of "workload_identity_provider'
        r"|'(?:private[-_]key|app[-_]id)' input must be set|\b(?:appId|privateKey) option is required"
        r"|^iv undefined$|:bad decrypt:"
        r"|^(?:Error: |ERROR: )?(?:Missing|No) ([A-Z_]+_(?:TOKEN|API_KEY|SECRET))(?: provided| found| environment variable)?\.?$",
        matches=(
            "Input required and not supplied: slack_webhook",
            "Input required and not supplied: token",
            "Error: Parameter token or opts.auth is required",
            'Error loading key "(stdin)": error in libcrypto',
            "gpg: signing failed: No secret key",
            "error: no token found, please run `cargo login`",
            'the workflow must specify exactly one of "workload_identity_provider" or "credentials_json"',
            "Error: appId option is required",
            "iv undefined",
            "Error: Missing GITHUB_TOKEN",
        ),
        ignores=("GITHUB_TOKEN Permissions",),
        advice="Give the job the secret; pull requests from forks get none.",
    ),
    Rule(
        "job-passed",
        Class.UNKNOWN,
        Kind.SUCCESS,
        r"^Job succeeded$|^Finished: SUCCESS$",
        matches=("Job succeeded",),
        ignores=("Finished: FAILURE",),
    ),
    Rule(
        "runner-chatter",
        Class.UNKNOWN,
        Kind.NOISE,
        r"Failed to (?:save|restore)(?: cache)?:|Unable to reserve cache|^Cache not found for input keys|^(?:WARNING: )?Failed to extract cache|^WARNING: \S+ no matching files|^ERROR: No files to upload|^\s*(?:continue-on-error|fail-fast|fail[_-]\w+[_-]error|if-no-files-found): |^Terminate orphan process|command is deprecated and will be disabled|Node\.js \d+ actions are deprecated",
        matches=("ERROR: No files to upload",),
        ignores=("ERROR: Job failed: exit code 2",),
    ),
)
