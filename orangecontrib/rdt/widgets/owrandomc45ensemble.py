"""The Random C4.5 Ensemble widget."""

from ..learners import RandomC45EnsembleLearner
from .common.controls import Choice, Flag, Number, Params, seed_control
from .common.form import ParameterForm
from .common.learner import EnsembleWidget
from .common.options import (
    balance_control,
    calibrate_control,
    j48_controls,
    rarer_j48_controls,
    split_control,
    trees_control,
    voting_control,
)


def _is_random(params: Params) -> bool:
    return bool(params["split_depth"] != 0)


class OWRandomC45Ensemble(EnsembleWidget):
    name = "Random C4.5 Ensemble"
    description = "The standard C4.5 tree, voting with trees that choose among their best tests."
    icon = "icons/RandomC45Ensemble.svg"
    priority = 10
    keywords = "random c4.5 ensemble, c45, j48, forest, randomised trees, voting, regression"

    LEARNER = RandomC45EnsembleLearner

    def add_controls(self, form: ParameterForm) -> None:
        form.add_box(
            "Ensemble",
            trees_control("The standard C4.5 tree is one of them."),
            Number(
                "split_depth",
                "Random levels",
                0,
                special={None: "All"},
                given="The top",
                first=self.LEARNER.published().split_depth,
                tip="How many levels choose their tests at random; the paper's split depth. "
                "Deeper ones choose as C4.5 does.",
            ),
            Number(
                "n_candidates",
                "Candidates",
                1,
                special={"auto": "Automatic"},
                given="The best",
                first=self.LEARNER.published().n_candidates,
                tip="A random node takes one of so many best features.",
                applies=_is_random,
            ),
            balance_control(),
        )
        form.add_box(
            "Chance and Vote",
            Choice(
                "ranking",
                "Rank candidates by",
                {"gain": "Information gain", "gain_ratio": "Gain ratio"},
                tip="What makes a feature one of the best.",
                applies=_is_random,
            ),
            Flag(
                "vary_trees",
                "Mix leaf sizes and kinds of test",
                tip="The random trees also differ in their leaf sizes and categorical tests, may "
                "ask whether a value is missing, and try only quantiles as thresholds in large "
                "nodes. Otherwise all keep J48's rules, as in the paper.",
                applies=_is_random,
            ),
            voting_control(),
            Number(
                "smoothing",
                "Pseudo-count per leaf",
                0.0,
                100.0,
                step=0.1,
                tip="Added to each leaf's counts, shared among the classes. Small leaves then "
                "count for less, and no class is ruled out.",
                applies=lambda params: params["voting"] == "probability",
            ),
            calibrate_control(),
            seed_control(),
            folded=True,
        )
        each_tree = split_control(), *j48_controls(), *rarer_j48_controls()
        form.add_box("Each Tree", *each_tree, folded=True)
