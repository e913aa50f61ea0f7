"""Models saved in earlier formats must open whole. The fixtures are never made again."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import Table

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("format*/*.pickle.gz"))


def test_format_1_has_a_model_of_each_kind():
    assert len([path for path in FIXTURES if path.parent.name == "format1"]) == 7


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_saved_model_predicts_and_prints_as_it_did(path):
    """Each file holds a model, its probabilities on heart_disease, and its first tree's text."""
    model, probabilities, text = pickle.loads(gzip.decompress(path.read_bytes()))
    heart = Table("heart_disease")
    np.testing.assert_allclose(model(heart, model.Probs), probabilities, atol=1e-12)
    tree = getattr(model, "trees", [model])[0]
    assert str(tree) == text and len(tree.rules()) == tree.leaf_count()
    assert len(tree.root.subset) == 152 and tree.root.children
    if hasattr(model, "updated"):
        assert model.updated(heart).trees[0].root.value.sum() == pytest.approx(152 + 303)
