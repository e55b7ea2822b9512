"""A sweep as one HTML page, with no script and nothing to fetch. Every text passes through `escape`."""

import re
from collections.abc import Iterator
from html import escape

from ci_resolver.domain.digests import digest
from ci_resolver.domain.sweep import Share, Sweep, SweepFinding
from ci_resolver.sweep.findings.ranking import title_of
from ci_resolver.sweep.findings.timing import duration
from ci_resolver.sweep.views import NOTHING, UNIT, UNREAD, cost, extent, filing

_MOST_BARS = 10
_PAGE_STYLE = """
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #57606a; --rule: #d8dee4; --mark: #0b62c4;
  --alarm: #b42318 }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --ink: #e6edf3; --soft: #9ba7b4; --rule: #333c47; --mark: #6cb2ff; --alarm: #ff8a80 } }
body { font: 16px/1.5 system-ui, sans-serif; background: var(--page); color: var(--ink); max-width: 62rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1, h3, p, ul { margin: .4rem 0 } h2 { margin: 2rem 0 .6rem; font-size: 1.2rem } h3 { font-size: 1rem }
a { color: var(--mark) } code { font: .9em ui-monospace, monospace } ul { padding-left: 1.2rem }
"""
# The page that holds a fragment sets --soft, --rule, --mark and --alarm.
FRAGMENT_STYLE = """
.sweep { overflow-wrap: anywhere } .sweep .soft { color: var(--soft) } .sweep article ul { font-size: .85rem }
.sweep table { width: 100%; table-layout: fixed; border-collapse: collapse }
.sweep td { padding: .2rem .6rem .2rem 0; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
.sweep td:first-child { width: 55% } .sweep td:last-child { width: 4.5rem; text-align: right }
.sweep td a { color: inherit }
.sweep article { display: flex; flex-wrap: wrap; gap: 0 2rem; align-items: center; border-top: 1px solid var(--rule);
  padding: .8rem 0 }
.sweep article div { flex: 1 1 24rem; min-width: 0 } .sweep article svg { width: 320px; max-width: 100% }
.sweep svg text { fill: var(--soft); font-size: 12px } .sweep .axis { stroke: var(--rule) }
.sweep .bar { fill: var(--mark) } .sweep .track { fill: var(--rule) } .sweep .band { fill: var(--mark); opacity: .45 }
.sweep .line { fill: none; stroke: var(--mark); stroke-width: 2; stroke-linejoin: round }
.sweep .limit { stroke: var(--alarm); stroke-dasharray: 4 3 }
"""


def as_page(sweep: Sweep) -> str:
    title = escape(f"Sweep of {sweep.branch}")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{_PAGE_STYLE}{FRAGMENT_STYLE}</style></head>
<body><h1>{title}</h1>
{as_fragment(sweep)}
</body></html>
"""


def as_fragment(sweep: Sweep) -> str:
    """All below the page's heading, to go with FRAGMENT_STYLE. It has no style attribute."""
    return "\n".join(['<section class="sweep">', *_parts(sweep), "</section>"])


def _parts(sweep: Sweep) -> Iterator[str]:
    yield f'<p class="soft">{escape(sweep.repository)}<br>{escape(extent(sweep))}</p>'
    issue = f" {_link(sweep.issue.title, sweep.issue.url)}" if sweep.issue else ""
    yield f"<p><b>Issue.</b> {escape(filing(sweep))}{issue}</p>"
    ranked = [(rank, f"finding-{digest(sweep.repository, rank)}", each) for rank, each in enumerate(sweep.findings, 1)]
    if ranked:
        yield f'<h2>What costs most</h2><p class="soft">{UNIT}</p><table>'
        yield from (_bar(*each, most=sweep.findings[0].minutes or 1) for each in ranked[:_MOST_BARS])
        yield "</table><h2>Findings</h2>"
        yield from (_article(*each) for each in ranked)
    else:
        yield f"<p>{NOTHING}</p>"
    if sweep.unread:
        yield f"<h2>{UNREAD}</h2><ul>{''.join(f'<li>{escape(note)}</li>' for note in sweep.unread)}</ul>"


def _link(label: str, url: str) -> str:
    return f'<a href="{escape(url)}">{escape(label)}</a>' if re.match(r"https?://", url) else escape(label)


def _heading(finding: SweepFinding) -> str:
    return f"{title_of(finding.concern)} <code>{escape(finding.subject)}</code>"


def _bar(rank: int, anchor: str, finding: SweepFinding, most: float) -> str:
    bar = f'<rect class="bar" width="{max(0.5, finding.minutes / most * 100):.1f}%" height="14" rx="2"/>'
    return (
        f'<tr><td><a href="#{anchor}">{rank}.</a> {_heading(finding)}</td>'
        f'<td><svg width="100%" height="14" aria-hidden="true">{bar}</svg></td><td>{cost(finding)} min</td></tr>'
    )


def _article(rank: int, anchor: str, finding: SweepFinding) -> str:
    tracked = f"Issue {_link(finding.issue.id, finding.issue.url)}." if finding.issue else "No open issue."
    evidence = "".join(f"<li>{escape(line)}</li>" for line in finding.evidence)
    chart = _times(finding) if finding.seconds else _share(finding.share) if finding.share else ""
    return (
        f'<article id="{anchor}"><div><h3>{rank}. {_heading(finding)}</h3>'
        f"<p><b>{cost(finding)} min a week.</b> {escape(finding.summary)} {tracked}</p>"
        f'<ul class="soft">{evidence}</ul></div>{chart}</article>'
    )


def _share(share: Share) -> str:
    at = 10 + 300 * share.part / share.whole
    if share.interval:
        low, high = share.interval
        label = "failure rate, with its interval"
        marks = f'<rect class="band" x="{10 + 300 * low:.1f}" y="8" width="{300 * (high - low):.1f}" height="12"/>'
        marks += f'<circle class="bar" cx="{at:.1f}" cy="14" r="7"/>'
    else:
        label, marks = "lines that ran", f'<rect class="bar" x="10" y="8" width="{at - 10:.1f}" height="12"/>'
    return _svg(
        44,
        label,
        f'<rect class="track" x="10" y="8" width="300" height="12"/>{marks}'
        + _text(10, 38, "0%")
        + _text(160, 38, label, "middle")
        + _text(310, 38, "100%", "end"),
    )


def _times(finding: SweepFinding) -> str:
    top = max(*finding.seconds, finding.limit or 0, 1)
    step = 240 / max(1, len(finding.seconds) - 1)
    points = [(70 + n * step, 100 - 90 * seconds / top) for n, seconds in enumerate(finding.seconds)]
    marks = '<path class="axis" d="M70 100H310"/>'
    marks += f'<polyline class="line" points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>'
    marks += f'<circle class="bar" cx="{points[-1][0]:.1f}" cy="{points[-1][1]:.1f}" r="3"/>'
    if finding.limit:
        marks += f'<path class="limit" d="M70 {100 - 90 * finding.limit / top:.1f}H310"/>'
    label = "time by commit" + "; dashed is the limit" * bool(finding.limit)
    axes = _text(64, 14, duration(top), "end") + _text(64, 104, "0", "end") + _text(190, 118, label, "middle")
    return _svg(124, label, marks + axes)


def _svg(height: int, label: str, marks: str) -> str:
    return f'<svg viewBox="0 0 320 {height}" role="img" aria-label="{escape(label)}">{marks}</svg>'


def _text(x: int, y: int, text: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
