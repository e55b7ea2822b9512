"""Networks and servers, whichever tool meets them."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "dns-lookup",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i)could(?: not|n't) resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)|name or service not known|nodename nor servname|getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|dial tcp: lookup \S+|java\.net\.UnknownHostException|No such host is known"
        r"|could not translate host name|failed to lookup address information|Unknown MySQL server host"
        r"|unable to resolve host address|remote name could not be resolved|failed to resolve address for",
        matches=(
            "curl: (6) Could not resolve host: example.com",
            "npm error request to https://example.com/x failed, reason: getaddrinfo EAI_AGAIN example.com",
            "go: example.com/x@v1.0.0: dial tcp: lookup example.com: no such host",
            'psql: error: could not translate host name "db.example.com" to address',
            "wget: unable to resolve host address 'example.com'",
        ),
        ignores=("Could not resolve './cart' from src/index.js",),
        advice="A host name did not resolve: check the network, then run the check again.",
        retryable=True,
    ),
    Rule(
        "connection-lost",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i:connection reset by peer|network is unreachable|TLS handshake timeout|read timed out|socket hang up)|(?:read|connect|code) (?:ECONNRESET|ETIMEDOUT|ENETUNREACH)|dial tcp \S+ i/o timeout|^curl: \((?:28|52|56)\)|^curl: \((?:18|92)\)|^error: RPC failed; (?:curl|result)|^fatal: early EOF|Failed to connect to \S+ port \d+.*(?:[Tt]imed out|Timeout)|[Cc]onnect(?:ion)? to \S+ .*timed out|ConnectTimeoutError|Connection broken: IncompleteRead|\bESOCKETTIMEDOUT\b|Client\.Timeout exceeded while awaiting|Could not transfer .*(?:Connection reset|timed out|Premature end)|Could not connect to .*connection timed out|Remote end closed connection without|Gem::RemoteFetcher::FetchError.*timed out|gnutls_handshake\(\) failed|keyserver receive failed|stream ID \d+; INTERNAL_ERROR"
        r"|canceled due to the configured HttpClient\.Timeout|(?:ssh: connect to host|Failed to connect to) .*Connection timed out|^fatal: [Tt]he remote end hung up|kex_exchange_identification|spurious network error|\[28\] Timeout was reached|error sending request for url|context deadline exceeded \(Client|(?:Get|Head) .https://\S+ +(?:net/http: |read tcp|dial tcp|unexpected EOF|EOF)|wsarecv: |RemoteDisconnected\("
        r"|(?:connect to server|connection to server at .* failed): (?:Connection timed out|timeout expired)"
        r"|unexpected disconnect while reading sideband|^fatal: unable to access .*(?:timed out|Empty reply|SSL_ERROR_SYSCALL|GnuTLS recv|Operation too slow)"
        r"|\[(?:18|52|55|56|92)\] (?:Transferred a partial|Server returned nothing|Fail(?:ure|ed) (?:when|sending)|Stream error)"
        r"|^error: unable to download '.*(?:Timeout was reached|Failure when receiving)"
        r"|Premature end of Content-Length delimited|^\s*> (?:Connection reset|Connect timed out|Remote host terminated the handshake)$"
        r"|\bERR_SOCKET_TIMEOUT\b|\bUND_ERR_CONNECT_TIMEOUT\b"
        r"|request canceled while waiting for connection|http2: server sent GOAWAY and closed"
        r"|urlopen error (?:timed out|\[Errno (?:60|110)\])|^(?:Error: )?Request timeout: /",
        matches=(
            "fatal: the remote end hung up unexpectedly",
            "npm error code ECONNRESET",
            "fatal: unable to access 'https://example.com/x.git/': Recv failure: Connection reset by peer",
            "error: RPC failed; curl 56 GnuTLS recv error (-9)",
            'psql: error: connection to server at "db.example.com", port 5432 failed: timeout expired',
            "fatal: unable to access 'https://example.com/x.git/': Empty reply from server",
            "  [56] Failure when receiving data from the peer",
            "error: unable to download 'https://example.com/a.nar': Timeout was reached (28)",
            "   > Connection reset",
            "npm error code ERR_SOCKET_TIMEOUT",
            "net/http: request canceled while waiting for connection",
            "URLError: <urlopen error timed out>",
        ),
        ignores=("if (error.code === 'ECONNRESET') retry()",),
        advice="A connection broke: run the check again.",
        retryable=True,
    ),
    Rule(
        "rate-limited",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i)\b429:? (?:Client Error: )?Too Many Requests|rate limit exceeded|\btoomanyrequests:|returned error: 429|code E429|(?:status code|HTTP Error|HTTP response):? 429\b|exceeded a secondary rate limit",
        matches=(
            "npm error 429 Too Many Requests - GET https://example.com/x",
            "toomanyrequests: You have reached your pull rate limit.",
        ),
        ignores=("429 passed in 3.01s",),
        advice="A server limited the rate of requests: wait, then run the check again.",
        retryable=True,
    ),
    Rule(
        "server-error",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i)\b50[0234]:? (?:Server Error|Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)|returned error: 50[0234]\b|code E50[0234]\b|too many 50[0234] error responses|HTTP error 50[0234]\b|(?:Received status code|Return code is|transfer failed for .*status|Unexpected HTTP (?:response|status)|Server returned HTTP response code|bad response \D+|does not indicate success):? 50[0234]\b|\bHTTP 50[234]\b"
        r"|(?:status code:|ERROR|failed to get successful HTTP response from .*got|unexpected (?:http )?status(?: code)?:?) 50[0234]:? (?:Service|Bad|Gateway|Internal)"
        r"|failed to get (?:successful HTTP|200) response from .*got 50[0234]|unsuccessful status code: 50[0234]"
        r"|^remote: (?:Internal Server Error|GitLab is currently unable to handle)"
        r"|status code: 50[0234]\b",
        matches=(
            "Could not transfer artifact a:b:pom:1: status code: 502, reason phrase: Bad Gateway (502)",
            "curl: (22) The requested URL returned error: 503",
            "npm error 502 Bad Gateway - GET https://example.com/x",
            "Could not GET 'https://example.com/a.pom'. Received status code 502 from server",
            "ERROR 503: Service Temporarily Down",
            "failed to get successful HTTP response from `https://example.com/a`, got 503",
            "remote: Internal Server Error",
        ),
        ignores=("503 passed in 3.01s", "curl: (22) The requested URL returned error: 404"),
        advice="A server failed: run the check again.",
        retryable=True,
    ),
    Rule(
        "not-authorised",
        Class.PERMISSION,
        Kind.ROOT,
        r"(?i)\b40[13]:? (?:Client Error: )?(?:Unauthorized|Forbidden)|returned error: 40[13]\b|code (?:E40[13]|ENEEDAUTH)\b|^fatal: (?:Authentication failed|could not read Username)|\bBad credentials\b|Resource not accessible by integration|Permission to \S+ denied to|refusing to allow an? .* to create or update workflow|HTTP Basic: Access denied|unauthorized: (?:authentication required|incorrect username)|denied: (?:requested access to the resource|permission_denied|installation not allowed)|no basic auth credentials|Received status code 40[13]\b|An error occurred \((?:AccessDenied|ExpiredToken|InvalidClientTokenId|InvalidAccessKeyId)|Not authorized to perform sts:|You must be logged in to the server|Host key verification failed|Protected branch update failed|You are not allowed to (?:push|upload) code|Trusted publishing exchange failure|\bAADSTS\d+"
        r"|protected by organization SAML|token (?:has |is )?(?:expired|been revoked)|Resource not accessible by personal"
        r"|^batch response: (?:Auth|.*not authorized)|[Aa]uthentication required|Authorization (?:error|failed)|password authentication failed|Access denied for user"
        r"|^remote: (?:Invalid username or (?:password|token)|Write access to repository not granted|You are not allowed to download)"
        r"|^gh: .*\(HTTP 401\)|^HTTP 401: |Must have admin rights to Repository"
        r"|^ERROR: The key you are authenticating with has been marked as read only"
        r'|denied: access forbidden|denied: Permission "|insufficient_scope: authorization|Invalid or non-existent authentication'
        r"|failed to authenticate when downloading repository|Unexpected HTTP response: 401|HTTP response code: 401"
        r"|You're not authorized to (?:run|analyze)|Not authorized\. Please check|\binvalid_grant:"
        r"|HttpError: Requires authentication|^Error response from daemon: .*: (?:unauthorized|denied)(?:: |$)"
        r'|^Permission denied \(publickey|^Load key "\S+": (?:invalid format|error in libcrypto)'
        r"|status code: 40[13]\b",
        matches=(
            "Could not transfer artifact a:b:pom:1: status code: 401, reason phrase: Unauthorized (401)",
            "batch response: Authentication required: Authorization error",
            "Error: the token has expired",
            "npm error code E401",
            "fatal: could not read Username for 'https://example.com': terminal prompts disabled",
            "remote: Permission to example/cart.git denied to bot.",
            "remote: Write access to repository not granted.",
            "gh: Requires authentication (HTTP 401)",
            "ERROR: The key you are authenticating with has been marked as read only.",
            "denied: access forbidden",
            "failed to authenticate when downloading repository",
            "You're not authorized to run analysis.",
            'Error response from daemon: Get "https://example.com/v2/": denied: denied',
            "Permission denied (publickey).",
        ),
        ignores=("401 passed in 3.01s",),
        advice="Check that the credential is set, has not expired and has the scope needed.",
    ),
    Rule(
        "certificate-refused",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"certificate verify failed|SSL certificate problem|x509: certificate |PKIX path (?:building|validation) failed|CERT_HAS_EXPIRED|unable to get local issuer certificate|Received fatal alert: (?:protocol_version|handshake_failure)"
        r"|SSL: no alternative certificate subject name|server certificate verification failed|^ERROR: cannot verify \S+ certificate",
        matches=(
            "curl: (60) SSL certificate problem: certificate has expired",
            "server certificate verification failed. CAfile: none",
        ),
        ignores=("Updating certificates in /etc/ssl/certs...",),
    ),
    Rule(
        "download-not-found",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"returned error: 404|ERROR 404: Not Found|HTTP [Ee]rror 404|404 Client Error|Unexpected HTTP response: 404|^fatal: repository '.*' not found|^gzip: stdin: not in gzip format|^curl: \((?:7|35)\) .*\.[a-z]+[ :]"
        r"|FileNotFoundException: https?://|Unable to download artifact"
        r"|unsuccessful status code: 404|^(?:remote|ERROR): Repository not found"
        r"|^error: (?:unable to download '|could not download (?:file|nonexistent)|component download failed|no release found for|failed to download file)"
        r"|^error: (?:component .* is unavailable for download|some components (?:are )?unavailable)"
        r"|^ERROR: .*(?:Error downloading \[|An error occurred during the fetch of repository|error loading package.*Error downloading)"
        r"|Each download failed!|^\s*error: downloading '\S+' failed|^error: Failed to download "
        r"|^xz: \(stdin\): File format not recognized|^\s*End-of-central-directory signature not found"
        r"|Downloading from https?://\S+ failed|^Error: (?:Unable|Failed) to download ",
        matches=(
            "java.io.FileNotFoundException: https://example.com/tool.zip",
            "curl: (22) The requested URL returned error: 404",
            "remote: Repository not found.",
            "error: could not download file from 'https://example.com/a.toml'",
            "error: component 'miri' for target 'wasm32' is unavailable for download",
            "ERROR: An error occurred during the fetch of repository 'cart':",
            "  Each download failed!",
            "xz: (stdin): File format not recognized",
            "java.io.IOException: Downloading from https://example.com/tool.zip failed",
        ),
        ignores=("404 passed in 3.01s",),
    ),
    Rule(
        "checksum-mismatch",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"computed checksums? did NOT match"
        r"|hash mismatch in fixed-output derivation|^error: checksum (?:for .* changed|failed for)"
        r"|^npm (?:error|ERR!) code EINTEGRITY|^error .*Integrity check failed|ERR_PNPM_TARBALL_INTEGRITY|YN0018: "
        r"|Dependency verification failed for|Verification of Gradle distribution failed|Checksum was \w+ but wanted"
        r"|^gpg: (?:no valid OpenPGP data found|Can't check signature)|Cannot find matching keyid",
        matches=(
            "sha256sum: WARNING: 1 computed checksum did NOT match",
            "error: hash mismatch in fixed-output derivation 'cart.drv':",
            "npm error code EINTEGRITY",
            "> Dependency verification failed for configuration ':classpath'",
            "gpg: no valid OpenPGP data found.",
        ),
        ignores=("cart.tar.gz: OK",),
        advice="Find out why the download changed before you change the checksum.",
    ),
    Rule(
        "local-service-refused",
        Class.MISSING_CAPABILITY,
        Kind.CAUSE,
        r"ECONNREFUSED (?:127\.0\.0\.1|::1)|(?:localhost|127\.0\.0\.1|\[::1\]).*[Cc]onnection refused|could not connect to server: No such file|Can't connect to (?:local MySQL server|MySQL server on '(?:localhost|127\.))|The connection to the server \S+ was refused"
        r"|connection to server on socket .* failed",
        matches=(
            "Error: connect ECONNREFUSED 127.0.0.1:5432",
            'psql: error: connection to server on socket "/run/db" failed: No such file or directory',
        ),
        ignores=("Listening on localhost:5432",),
    ),
    Rule(
        "remote-service-refused",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"could not connect to server: |connection to server at .* failed:"
        r"|Can't connect to (?:MySQL )?server on |^Could not connect to Redis at "
        r"|^(?:ssh: connect to host|curl: \(7\)) .*(?:Connection refused|No route to host|Couldn't connect)"
        r"|^Connecting to \S+ .*failed: (?:Connection refused|No route to host)"
        r"|error communicating with database: |^Unable to establish SSL connection",
        matches=(
            'psql: error: connection to server at "db.example.com", port 5432 failed: Connection refused',
            "ERROR 2003 (HY000): Can't connect to MySQL server on 'db.example.com' (111)",
            "ssh: connect to host example.com port 22: Connection refused",
            "Connecting to example.com (example.com)|192.0.2.1|:443... failed: Connection refused.",
            "Error: error communicating with database: Connection refused (os error 111)",
        ),
        ignores=("Connecting to example.com (example.com)|192.0.2.1|:443... connected.",),
        advice="Check that the service is up and that the job may reach it.",
    ),
)
