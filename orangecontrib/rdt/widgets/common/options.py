"""Controls that several learner widgets have."""

from typing import Any

from ...estimators.limits import MAX_MEMBERS
from .controls import Choice, Control, Flag, Number, Params


def trees_control(tip: str = "", **options: Any) -> Number:
    """Return the control of `n_estimators`."""
    return Number("n_estimators", "Number of trees", 1, MAX_MEMBERS, tip=tip, **options)


def voting_control() -> Choice:
    """Return the control of `voting`."""
    texts = {"probability": "Mean probability", "majority": "Majority"}
    return Choice("voting", "Voting", texts, tip="Average the probabilities, or count the votes.")


def j48_controls() -> list[Control]:
    """Return the controls of J48's options."""

    def prunes(params: Params) -> bool:
        return bool(params["prune"])

    return [
        Number(
            "min_samples_leaf",
            "Minimum rows per leaf",
            1,
            tip="At least two branches of a test must hold so many rows. J48: -M.",
        ),
        Flag("prune", "Prune", tip="Prune by estimated errors. Unchecked is J48's -U."),
        Number(
            "confidence",
            "Confidence factor",
            1e-6,
            0.99,
            step=0.05,
            tip="A smaller factor prunes more. J48: -C.",
            applies=prunes,
        ),
        Flag(
            "subtree_raising",
            "Subtree raising",
            tip="Pruning may replace a node by its largest branch. Unchecked is J48's -S.",
            applies=prunes,
        ),
        Flag(
            "mdl_correction",
            "MDL correction",
            tip="Charge a numeric feature for the thresholds tried. Unchecked is J48's -J.",
        ),
        Flag(
            "laplace",
            "Laplace smoothing",
            tip="Add one row of each class to a leaf's frequencies. J48: -A.",
        ),
    ]


def cost_complexity_controls() -> list[Control]:
    """Return the controls of CART's growth and pruning, but for the folds and their seed."""
    return [
        Number(
            "min_samples_leaf",
            "Minimum rows per leaf",
            1,
            tip="Each side of a test must hold so many rows.",
        ),
        Number(
            "max_depth",
            "Depth",
            1,
            special={None: "No limit"},
            given="At most",
            first=5,
            tip="The most tests on a path.",
        ),
        Number(
            "ccp_alpha",
            "Pruning",
            1e-6,
            1.0,
            step=0.005,
            special={0.0: "None", "cv": "Cross-validated"},
            given="Cost of a leaf",
            first=0.01,
            tip="Cost-complexity pruning. A higher cost of a leaf (alpha) gives a smaller tree.",
        ),
    ]


def cross_validates(params: Params) -> bool:
    """Tell whether CART's pruning is chosen by cross-validation."""
    return bool(params["ccp_alpha"] == "cv")


def one_se_control() -> Flag:
    """Return the control of `one_se`."""
    tip = "Take the smallest tree whose error is within one standard error of the best."
    return Flag("one_se", "One-standard-error rule", tip=tip, applies=cross_validates)
