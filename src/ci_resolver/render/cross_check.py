"""The cross-check's result, as JSON and for a terminal."""

from ci_resolver.domain.change import Change
from ci_resolver.domain.proofs import CrossCheck
from ci_resolver.policy.gate.proofs import breakages_in_words, extent_of, in_words
from ci_resolver.render.screen import Screen
from ci_resolver.render.shapes import resolution as shapes


def breakage_fields(change: Change, result: CrossCheck) -> list[shapes.Breakage]:
    return [
        {
            "meaning": each.meaning,
            "check": each.check,
            "test": each.test,
            "successor": each.successor,
            "error": each.error,
            "message": in_words(each, change.base_ref),
        }
        for each in result.breakages
    ]


def cross_check_document(change: Change, result: CrossCheck) -> shapes.CrossCheckDocument:
    return {
        "schema": 1,
        "head": change.head,
        "checks": list(result.checks),
        "tests": result.tests,
        "limits": list(result.limits),
        "cross_check": breakage_fields(change, result),
    }


def print_cross_check(screen: Screen, change: Change, result: CrossCheck) -> None:
    # Imported here: it loads the forges' clients.
    from ci_resolver.sources.hosted.cross_check_job import result_line

    sentences = [*breakages_in_words(result, change.base_ref), *extent_of(result, change.base_ref)]
    for sentence in sentences or ["Nothing to cross-check: the branch does not edit both its product and its checks"]:
        screen.line("- ", sentence)
    print(result_line(change.head, result))
