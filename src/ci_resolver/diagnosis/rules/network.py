"""Networks and servers, whichever tool meets them."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "dns-lookup",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i)could(?: not|n't) resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)|name or service not known|nodename nor servname|getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|dial tcp: lookup \S+|java\.net\.UnknownHostException|No such host is known",
        matches=(
            "curl: (6) Could not resolve host: example.com",
            "npm error request to https://example.com/x failed, reason: getaddrinfo EAI_AGAIN example.com",
            "go: example.com/x@v1.0.0: dial tcp: lookup example.com: no such host",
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
        r"|canceled due to the configured HttpClient\.Timeout|(?:ssh: connect to host|Failed to connect to) .*Connection timed out|^fatal: [Tt]he remote end hung up|kex_exchange_identification|spurious network error|\[28\] Timeout was reached|error sending request for url|context deadline exceeded \(Client|(?:Get|Head) .https://\S+ +(?:net/http: |read tcp|dial tcp|unexpected EOF|EOF)|wsarecv: |RemoteDisconnected\(",
        matches=(
            "fatal: the remote end hung up unexpectedly",
            "npm error code ECONNRESET",
            "fatal: unable to access 'https://example.com/x.git/': Recv failure: Connection reset by peer",
            "error: RPC failed; curl 56 GnuTLS recv error (-9)",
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
        r"(?i)\b50[0234]:? (?:Server Error|Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)|returned error: 50[0234]\b|code E50[0234]\b|too many 50[0234] error responses|HTTP error 50[0234]\b|(?:Received status code|Return code is|transfer failed for .*status|Unexpected HTTP (?:response|status)|Server returned HTTP response code|bad response \D+|does not indicate success):? 50[0234]\b|\bHTTP 50[234]\b",
        matches=(
            "curl: (22) The requested URL returned error: 503",
            "npm error 502 Bad Gateway - GET https://example.com/x",
            "Could not GET 'https://example.com/a.pom'. Received status code 502 from server",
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
        r"|^batch response: (?:Auth|.*not authorized)|[Aa]uthentication required|Authorization (?:error|failed)|password authentication failed|Access denied for user",
        matches=(
            "batch response: Authentication required: Authorization error",
            "Error: the token has expired",
            "npm error code E401",
            "fatal: could not read Username for 'https://example.com': terminal prompts disabled",
            "remote: Permission to example/cart.git denied to bot.",
        ),
        ignores=("401 passed in 3.01s",),
        advice="Check that the credential is set, has not expired and has the scope needed.",
    ),
    Rule(
        "certificate-refused",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"certificate verify failed|SSL certificate problem|x509: certificate |PKIX path (?:building|validation) failed|CERT_HAS_EXPIRED|unable to get local issuer certificate|Received fatal alert: (?:protocol_version|handshake_failure)",
        matches=("curl: (60) SSL certificate problem: certificate has expired",),
        ignores=("Updating certificates in /etc/ssl/certs...",),
    ),
    Rule(
        "download-not-found",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"returned error: 404|ERROR 404: Not Found|HTTP [Ee]rror 404|404 Client Error|Unexpected HTTP response: 404|^fatal: repository '.*' not found|^gzip: stdin: not in gzip format|^curl: \((?:7|35)\) .*\.[a-z]+[ :]"
        r"|FileNotFoundException: https?://|Unable to download artifact",
        matches=(
            "java.io.FileNotFoundException: https://example.com/tool.zip",
            "curl: (22) The requested URL returned error: 404",
        ),
        ignores=("404 passed in 3.01s",),
    ),
    Rule(
        "local-service-refused",
        Class.MISSING_CAPABILITY,
        Kind.CAUSE,
        r"ECONNREFUSED (?:127\.0\.0\.1|::1)|(?:localhost|127\.0\.0\.1|\[::1\]).*[Cc]onnection refused|could not connect to server: |Can't connect to (?:local )?MySQL server|The connection to the server \S+ was refused",
        matches=("Error: connect ECONNREFUSED 127.0.0.1:5432",),
        ignores=("Listening on localhost:5432",),
    ),
)
