"""The CART Voting widget."""

from typing import Any

from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.widget import Input, Msg

from ..learners import CARTVotingLearner, FeatureSubsets, ReductSearch
from .common.controls import Choice, Flag, Number, Params, seed_control
from .common.form import CUSTOM, PUBLISHED, RECOMMENDED, ParameterForm
from .common.learner import EnsembleWidget
from .common.options import (
    balance_control,
    calibrate_control,
    cart_controls,
    cross_validates,
    rarer_cart_controls,
    split_control,
    trees_control,
    voting_control,
)
from .common.text import counted, plain_label

#: These change how a search runs, but not which search it is.
_INCIDENTAL = {"random_state": 0, "n_jobs": None}


def _uses_folds(params: Params) -> bool:
    return cross_validates(params) or params["weighting"] == "accuracy"


def _preset_of(search: ReductSearch | None) -> str | None:
    for title, preset in (RECOMMENDED, ReductSearch()), (PUBLISHED, ReductSearch.published()):
        if search is not None and search.params | _INCIDENTAL == preset.params | _INCIDENTAL:
            return title
    return None


class OWCARTVoting(EnsembleWidget):
    name = "CART Voting"
    description = "CART trees on rough-set feature subsets, combined by a vote."
    icon = "icons/CARTVoting.svg"
    priority = 40
    keywords = "cart voting, reduct, rough set, feature subsets, subspace, ensemble, regression"

    LEARNER = CARTVotingLearner

    subsets: FeatureSubsets | None = None

    class Inputs(OWBaseLearner.Inputs):
        subsets = Input("Feature Subsets", FeatureSubsets, default=True)

    class Warning(OWBaseLearner.Warning):
        fixed_subsets = Msg(
            "{}, so cross-validated scores will be too high.\n"
            "The subsets were chosen with the test rows in view. Test only on data\n"
            "that their search has not seen."
        )
        empty_subset = Msg(
            "The only reduct is empty, so the search does not guide the trees.\n"
            "Even all features tell no row's class. Search at a smaller radius, or at random."
        )

    class Information(EnsembleWidget.Information):
        few_subsets = Msg("Only {} among the {:,} found; each gets one tree.")
        many_subsets = Msg(
            "Only the first {:,} of {:,} subsets get a tree.\nAdd trees to use more."
        )

    @classmethod
    def presets(cls) -> tuple[Params, Params]:
        # The subsets come from the input. Without any, "search" names the preset that finds them.
        recommended = cls.LEARNER.defaults() | {"search": "default"}
        del recommended["subsets"]
        return recommended, cls.LEARNER.published().params | {"search": "published"}

    def add_controls(self, form: ParameterForm) -> None:
        self.subsets_label = plain_label()
        self.subsets_label.setToolTip("Connect Rough-Set Reduct to see and change the search.")
        form.add_box(
            "Ensemble",
            trees_control(
                "The trees take the subsets in turn. Fixed subsets get one tree each.",
                special={None: "One per subset"},
                first=self.LEARNER.defaults()["n_estimators"],
                applies=self._searches,
            ),
            Flag(
                "extra_features",
                "Give each tree extra features",
                tip="Each tree also gets a random share of the features outside its reduct. "
                "In the paper it has only the reduct.",
                applies=self._searches,
            ),
            Number(
                "max_features",
                "Features tried per node",
                1,
                special={"auto": "Automatic", "sqrt": "Square root", None: "All"},
                first=3,
                tip="A node tries so many of its tree's features, drawn at random. The root is "
                "that of the number of all features. Automatic is the root, and a third of that in "
                "every second tree; for a numeric target, at least a third of all. In the paper "
                "it tries all.",
                applies=self._searches,
            ),
            balance_control(),
        ).addRow(self.subsets_label)
        form.add_box(
            "Subsets and Vote",
            Choice(
                "repeat_search",
                "Subsets on the input",
                {True: "Search again in each fit", False: "Use as they are"},
                tip="Repeating their search keeps the test rows of Test and Score out of it.",
                applies=lambda _: self.subsets is not None and self.subsets.search is not None,
            ),
            Choice(
                "search",
                "Built-in search",
                {"default": RECOMMENDED, "published": PUBLISHED},
                tip="The search that runs when no subsets are connected.",
                applies=lambda _: self.subsets is None,
            ),
            Choice(
                "weighting",
                "Weights",
                {"equal": "Equal", "accuracy": "Accuracy", "inverse_error": "1 / error"},
                tip="Accuracy is cross-validated within the training data; for a numeric target "
                "it is 1 / squared error. Error is a tree's training errors plus one for each "
                "leaf; for a numeric target, its squared errors plus the variance for each leaf.",
            ),
            voting_control(),
            calibrate_control(),
            Number(
                "n_folds",
                "Folds",
                2,
                100,
                tip="For accuracy weights and cross-validated pruning.",
                applies=_uses_folds,
            ),
            seed_control(),
            folded=True,
        )
        form.add_box(
            "Each Tree",
            split_control(),
            *cart_controls(),
            *rarer_cart_controls("Test a feature of many values for a subset of them."),
            Flag(
                "missing_tests",
                "Test for missing values",
                tip="A test may ask whether a value is missing. The paper has no such test.",
            ),
            folded=True,
        )
        self._show_subsets()

    def _searches(self, params: Params) -> bool:
        return self.subsets is None or bool(self.subsets.search and params["repeat_search"])

    def _show_subsets(self) -> None:
        """Say where the subsets come from. A preset covers them only if their search is its own."""
        subsets, preset = self.subsets, None
        if subsets is None:
            preset = PUBLISHED if self.params["search"] == "published" else RECOMMENDED
            text = f"built-in search, {preset.lower()}"
        elif subsets.search is None:
            text = f"{len(subsets):,} picked by hand"
        else:
            preset = _preset_of(subsets.search)
            text = f"{len(subsets):,} from the connected search, {(preset or CUSTOM).lower()}"
        self._origin = text
        self.subsets_label.setText(f"Subsets: {text}.")
        for title in RECOMMENDED, PUBLISHED:
            is_partial = subsets is not None and title != preset and title == self.form.preset
            self.form.buttons[title].setText(title + " (vote only)" * is_partial)

    def set_params(self, params: Params) -> None:
        super().set_params(params)
        self._show_subsets()

    @Inputs.subsets
    def set_subsets(self, subsets: FeatureSubsets | None) -> None:
        self.subsets = subsets
        self.learner = self.model = None  # `handleNewSignals` makes them again
        self._show_subsets()

    def learner_arguments(self) -> Params:
        arguments = super().learner_arguments() | {"subsets": self.subsets}
        if arguments.pop("search") == "published" and self.subsets is None:
            arguments["subsets"] = ReductSearch.published(random_state=arguments["random_state"])
        return arguments

    def update_learner(self) -> None:
        super().update_learner()
        self.Warning.empty_subset(shown=self.subsets is not None and not self.subsets[0].features)
        by_hand = self.subsets is not None and self.subsets.search is None
        cause = "These subsets were picked by hand" if by_hand else "The search is not repeated"
        self.Warning.fixed_subsets(cause, shown=self.learner.search is None)

    def set_model(self, model: Any) -> None:
        super().set_model(model)
        n_trees = n_subsets = n_found = 0
        if model is not None:
            n_trees, n_subsets = len(model.weights), len(model.estimator.subsets_)
            n_found = model.estimator.n_subsets_found_
        are_few = n_trees == n_subsets < n_found / 2
        self.Information.few_subsets(counted(n_subsets, "different subset"), n_found, shown=are_few)
        self.Information.many_subsets(n_trees, n_subsets, shown=n_trees < n_subsets)

    def get_learner_parameters(self) -> list[tuple[str, str]]:
        notes = self.Warning.fixed_subsets, self.Warning.empty_subset, self.Information.many_subsets
        items = [("Note", str(note)) for note in notes if note.is_shown()]
        return [*super().get_learner_parameters(), ("Subsets", self._origin), *items]
