"""C4.5 against the trees and predictions of Weka 3.9.7."""

import json
import re

import numpy as np
import pytest

from orangecontrib.rdt.learners import C45Learner
from tests.shared import DATA_SETS, SHARED, load, needs_shared

pytestmark = needs_shared

LINE = re.compile(r"(.*?)(?: (<=|>) (\S+?))?(?:: (.*) \(([\d.]+)(?:/([\d.]+))?\))?")


def reference(name, part):
    return json.loads((SHARED / "j48" / f"{name}.json").read_text(encoding="utf-8"))[part]


def assert_same_tree(model, expected):
    ours, theirs = (text.splitlines()[2:] for text in (str(model), expected["tree"]))
    ours, theirs = ([line for line in lines if line] for lines in (ours, theirs))
    for our_line, their_line in zip(ours, theirs, strict=True):
        test, sign, threshold, label, rows, errors = LINE.fullmatch(our_line).groups()
        wanted = LINE.fullmatch(their_line).groups()
        assert (test, sign, label) == (wanted[0], wanted[1], wanted[3]), their_line
        assert float(threshold or 0) == pytest.approx(float(wanted[2] or 0), abs=5.1e-7)
        assert float(rows or 0) == pytest.approx(float(wanted[4] or 0), abs=0.0101)
        assert float(errors or 0) == pytest.approx(float(wanted[5] or 0), abs=0.0101)
    assert model.leaf_count() == expected["leaves"]


@pytest.mark.parametrize("name", DATA_SETS)
def test_same_trees_and_predictions(name):
    data = load(name)
    assert_same_tree(C45Learner()(data), reference(name, "pruned"))
    assert_same_tree(C45Learner(prune=False)(data), reference(name, "unpruned"))

    held_out, expected = np.arange(len(data)) % 3 == 0, reference(name, "holdout")
    model = C45Learner()(data[~held_out])
    assert_same_tree(model, expected)
    labels, probabilities = model(data[held_out], model.ValueProbs)
    if "probabilities" in expected:  # the largest sets list only the labels
        np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-5)
    assert labels.tolist() == expected["predicted"]
