"""Ranking a Change's hunks by how close each is to a failure, from the trace and the diff alone."""

import re
from functools import lru_cache

from ci_resolver.domain.change import Change, Hunk
from ci_resolver.domain.diagnosis import Frame, Symptom
from ci_resolver.project.paths import is_prose, is_test, module_name

_WORD = re.compile(r"[A-Za-z_]\w{2,}")
_DEFINITION = re.compile(r"\b(?:def|function|func|fn|class|const|let)\s+(?:\([^)]*\)\s*)?(\w+)")
_NOT_CODE = re.compile(r"""\s*($|#|//|/\*|\*|\"\"\"|''')""")
_PREAMBLE = re.compile(r"\s*(import|from|use|package)\b|.*\brequire\(")


def rank(symptom: Symptom, change: Change) -> tuple[list[int], list[int]]:
    """Positions of the product's hunks and of the tests', the likeliest first."""
    words = _words(symptom)
    whole = [n for n, hunk in enumerate(change.hunks) if hunk.part_of is None]
    order = sorted(whole, key=lambda n: -_closeness(change.hunks[n], symptom, words))
    tests = [n for n in order if is_test(change.hunks[n].path)]
    return [n for n in order if not is_test(change.hunks[n].path)], tests


def trace(symptom: Symptom) -> list[Frame]:
    return [*symptom.frames, *filter(None, [symptom.location])]


def line_to_blame(hunk: Hunk, symptom: Symptom) -> int:
    if in_trace := next((frame.line for frame in trace(symptom) if hunk.holds(frame)), None):
        return in_trace
    code = [(hunk.start + offset, text) for offset, text in enumerate(hunk.added) if not _NOT_CODE.match(text)]
    code = [line for line in code if not _PREAMBLE.match(line[1])] or code
    words = _words(symptom)
    for position, (number, text) in enumerate(code):
        if (defined := _DEFINITION.search(text)) and defined[1] in words and text not in hunk.removed:
            is_whole = not text.rstrip().endswith((":", "{", "(", ","))
            return number if is_whole or hunk.removed or position + 1 == len(code) else code[position + 1][0]
    unlike = [number for number, text in code if text.strip() not in {old.strip() for old in hunk.removed}]
    return next(iter(unlike), code[0][0] if code else hunk.start)


def _closeness(hunk: Hunk, symptom: Symptom, words: set[str]) -> float:
    score = 0.0
    for depth, frame in enumerate(trace(symptom)):
        if hunk.holds(frame):
            score = max(score, 100 - depth)
        elif frame.path == hunk.path:
            score = max(score, 40 - min(abs((frame.line or hunk.start) - hunk.start) / 5, 20))
        elif module_name(hunk.path) in frame.path.rpartition("/")[2]:
            score = max(score, 15)
    defined, used, is_code = _vocabulary(hunk)
    score += 20 * bool(defined & words) + min(len(used & words), 5)
    return score if is_code and (score >= 20 or not is_prose(hunk.path)) else score - 60


@lru_cache(maxsize=4096)
def _vocabulary(hunk: Hunk) -> tuple[frozenset[str], frozenset[str], bool]:
    lines = (*hunk.added, *hunk.removed)
    text = "\n".join((hunk.heading, *lines))
    is_code = not lines or not all(_NOT_CODE.match(line) for line in lines)
    return frozenset(_DEFINITION.findall(text)), frozenset(_WORD.findall(text)), is_code


def _words(symptom: Symptom) -> set[str]:
    texts = [symptom.error.text, symptom.test or "", *(line.text for line in symptom.excerpt)]
    return set(_WORD.findall(" ".join(texts)))
