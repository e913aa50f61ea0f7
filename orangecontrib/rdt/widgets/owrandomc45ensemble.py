"""The Random C4.5 Ensemble widget."""

from ..learners import RandomC45EnsembleLearner
from .common.controls import Choice, Flag, Number, Params, seed_control
from .common.form import ParameterForm
from .common.learner import EnsembleWidget
from .common.options import j48_controls, trees_control, voting_control


def _is_random(params: Params) -> bool:
    return bool(params["split_depth"] != 0)


class OWRandomC45Ensemble(EnsembleWidget):
    name = "Random C4.5 Ensemble"
    description = "The standard C4.5 tree, voting with trees that choose among their best tests."
    icon = "icons/RandomC45Ensemble.svg"
    priority = 10
    keywords = "random c4.5 ensemble, c45, j48, forest, randomised trees, voting"

    LEARNER = RandomC45EnsembleLearner

    def add_controls(self, form: ParameterForm) -> None:
        form.add_box(
            "Ensemble",
            trees_control("The standard C4.5 tree is one of them."),
            Number(
                "split_depth",
                "Split depth",
                0,
                special={None: "All levels"},
                given="Top levels",
                first=self.LEARNER.published().split_depth,
                tip="How many levels choose their tests at random. Deeper ones choose as C4.5.",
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
            Choice(
                "ranking",
                "Ranking",
                {"gain": "Information gain", "gain_ratio": "Gain ratio"},
                tip="What makes a feature one of the best.",
                applies=_is_random,
            ),
            Flag(
                "vary_trees",
                "Vary the random trees",
                tip="They take turns among leaf sizes, and between a branch per nominal value "
                "and one value against the rest. Otherwise all keep J48's rules, as in the paper.",
                applies=_is_random,
            ),
            voting_control(),
            Number(
                "smoothing",
                "Smoothing",
                0.0,
                100.0,
                step=0.1,
                tip="Imagined rows in each leaf, shared among the classes. Small leaves then "
                "count for less, and no class is ruled out.",
                applies=lambda params: params["voting"] == "probability",
            ),
            seed_control(applies=_is_random),
        )
        form.add_box("Each Tree", *j48_controls(), beside=True)
