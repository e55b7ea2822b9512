"""Multiplying out a job's matrix."""

from collections.abc import Mapping
from itertools import islice, product
from typing import Any

from ci_resolver.project.ci.document import mapping, sequence

_MAX_LEGS = 1024


def github_legs(matrix: object) -> tuple[dict[str, Any], ...]:
    """Empty where there is no matrix, or an expression computes it."""
    definition = mapping(matrix)
    axes = {name: values for name, values in definition.items() if name not in ("include", "exclude")}
    excluded = [entry for entry in sequence(definition.get("exclude")) if isinstance(entry, dict)]
    legs = [leg for leg in _product(axes) if not any(_matches(entry, leg) for entry in excluded)]
    added = []
    for entry in filter(None, map(mapping, sequence(definition.get("include"))[:_MAX_LEGS])):
        extended = [leg for leg in legs if all(leg[name] == entry[name] for name in entry if name in axes)]
        for leg in extended:
            leg.update(entry)
        if not extended:
            added.append(entry)
    return (*legs, *added)


def gitlab_legs(parallel: object) -> tuple[dict[str, Any], ...]:
    legs = (leg for axes in sequence(mapping(parallel).get("matrix")) for leg in _product(mapping(axes)))
    return tuple(islice(legs, _MAX_LEGS))


def _product(axes: Mapping[str, Any]) -> list[dict[str, Any]]:
    combinations = product(*(values if isinstance(values, list) else [values] for values in axes.values()))
    return [dict(zip(axes, values, strict=True)) for values in islice(combinations, _MAX_LEGS) if values]


def _matches(pattern: object, value: object) -> bool:
    if isinstance(pattern, dict):
        return all(_matches(wanted, mapping(value).get(name)) for name, wanted in pattern.items())
    return pattern == value
