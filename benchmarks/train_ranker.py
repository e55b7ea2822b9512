"""Learns the first-error ranker from labelled logs, and writes it into the package. The result is deterministic.

Usage: python benchmarks/train_ranker.py CORPUS [CLONES]     (needs: pip install lightgbm==4.7.0)
"""

import json
import sys
from collections import Counter
from pathlib import Path

import lightgbm
import log_corpus
import numpy as np

from ci_resolver.diagnosis.jobs.condense import condense, pieces_of
from ci_resolver.diagnosis.jobs.features import NAMES
from ci_resolver.diagnosis.jobs.ranker import MODEL
from ci_resolver.diagnosis.jobs.study import study
from ci_resolver.diagnosis.jobs.transcript import transcribe

SHARED = {"extra_trees": True, "feature_fraction": 0.3, "min_data_in_leaf": 40, "lambda_l2": 3}
# Averaged, since with so few projects any one model follows its seed.
MODELS = [
    ({"num_leaves": 8, "learning_rate": 0.14, "seed": 1}, 110),
    ({"num_leaves": 4, "learning_rate": 0.25, "seed": 2}, 110),
    ({"num_leaves": 3, "learning_rate": 0.35, "seed": 3}, 110),
]
NEAR_A_RANGE = 0.3
ALL_ITS_LINES = 0.4  # the share of the target that asks for every line of the error, and not just for one


def example(case):
    """Each candidate's features, and how right it is."""
    log = study(transcribe(condense(pieces_of([case.log]))))
    candidates = log.candidates()
    positions = candidates.positions()
    lines = [log.transcript.numbers[n] for n in positions]
    rightness = [max(any(a <= line <= b for a, b in case.ranges), NEAR_A_RANGE * case.is_hit(line)) for line in lines]
    return [candidates.describe(n) for n in positions], rightness


def train(cases, examples):
    usable = [(case, *found) for case, found in zip(cases, examples, strict=True) if any(found[1])]
    # LogChunks has up to ten logs of a project, often of one failure.
    groups = [case.project if case.set == "logchunks" else case.name for case, _, _ in usable]
    sizes = [len(rightness) for _, _, rightness in usable]
    starts, per_group = np.cumsum([0, *sizes[:-1]]), Counter(groups)
    weights = np.repeat([per_group[group] ** -0.5 for group in groups], sizes)
    features = np.array([row for _, rows, _ in usable for row in rows], dtype=float)
    right = np.array([value for _, _, rightness in usable for value in rightness], dtype=float)

    def share(values):
        return values / np.repeat(np.add.reduceat(values, starts), sizes)

    def softmax_loss(scores, _):
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        believed = share(odds)
        wanted = (1 - ALL_ITS_LINES) * share(odds * right) + ALL_ITS_LINES * share(right)
        return weights * (believed - wanted), weights * (believed * (1 - believed) + 1e-4)

    trees = []
    for settings, rounds in MODELS:
        fixed = {"objective": softmax_loss, "deterministic": True, "num_threads": 1, "min_sum_hessian_in_leaf": 1}
        data = lightgbm.Dataset(features, right, params={"max_bin": 63, "verbose": -1})
        model = lightgbm.train(SHARED | settings | fixed | {"verbose": -1}, data, rounds)
        trees += [compact(tree["tree_structure"]) for tree in model.dump_model()["tree_info"]]
    return trees


def compact(node):
    if "leaf_value" in node:
        return round(node["leaf_value"] / len(MODELS), 4)
    return [
        node["split_feature"],
        round(node["threshold"], 4),
        compact(node["left_child"]),
        compact(node["right_child"]),
    ]


def main(corpus, clones=None):
    cases = log_corpus.load(Path(corpus), clones and Path(clones))
    trees = train(cases, [example(case) for case in cases])
    rows = ",\n".join(json.dumps(tree, separators=(",", ":")) for tree in trees)
    MODEL.write_text(f'{{"features": {json.dumps(NAMES)},\n"trees": [\n{rows}\n]}}\n')
    print(f"{len(trees)} trees from {len(cases)} logs")


if __name__ == "__main__":
    main(*sys.argv[1:])
