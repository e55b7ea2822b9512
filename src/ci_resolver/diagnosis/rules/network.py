"""Networks and servers, whichever tool meets them."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "dns-lookup",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i)could(?: not|n't) resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)|name or service not known|nodename nor servname|getaddrinfo (?:ENOTFOUND|EAI_AGAIN)|dial tcp: lookup \S+",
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
        r"(?i:connection reset by peer|network is unreachable|TLS handshake timeout|read timed out|socket hang up)|(?:read|connect|code) (?:ECONNRESET|ETIMEDOUT|ENETUNREACH)|dial tcp \S+ i/o timeout|^curl: \((?:28|52|56)\)",
        matches=(
            "npm error code ECONNRESET",
            "fatal: unable to access 'https://example.com/x.git/': Recv failure: Connection reset by peer",
        ),
        ignores=("if (error.code === 'ECONNRESET') retry()",),
        advice="A connection broke: run the check again.",
        retryable=True,
    ),
    Rule(
        "rate-limited",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"(?i)\b429:? (?:Client Error: )?Too Many Requests|rate limit exceeded|\btoomanyrequests:|returned error: 429|code E429",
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
        r"(?i)\b50[0234]:? (?:Server Error|Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)|returned error: 50[0234]\b|code E50[0234]\b|too many 50[0234] error responses|HTTP error 50[0234]\b",
        matches=(
            "curl: (22) The requested URL returned error: 503",
            "npm error 502 Bad Gateway - GET https://example.com/x",
        ),
        ignores=("503 passed in 3.01s", "curl: (22) The requested URL returned error: 404"),
        advice="A server failed: run the check again.",
        retryable=True,
    ),
    Rule(
        "not-authorised",
        Class.PERMISSION,
        Kind.ROOT,
        r"(?i)\b40[13]:? (?:Client Error: )?(?:Unauthorized|Forbidden)|returned error: 40[13]\b|code (?:E40[13]|ENEEDAUTH)\b|^fatal: (?:Authentication failed|could not read Username)|\bBad credentials\b|Resource not accessible by integration",
        matches=(
            "npm error code E401",
            "fatal: could not read Username for 'https://example.com': terminal prompts disabled",
        ),
        ignores=("401 passed in 3.01s",),
        advice="Check that the credential is set, has not expired and has the scope needed.",
    ),
)
