"""Why a node has its test: each feature's best one, and why it lost."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.dataset import Floats
from ...core.encoding.tally import COARSE_BINS
from ...core.explaining.node_scores import NodeScorer
from ...core.jit import Records
from ...core.parameters import BEST_RATIO, CANDIDATE, ENTROPY, TOLERANCE, TreeParameters
from ...core.progress import Progress
from ...core.splitting.choosing import AVERAGE_GAIN_SLACK, NO_FEATURE
from ...core.trees.tree import LEAF, MULTIWAY
from ..export import branches_of
from .outline import Outline

IMPURITIES = "entropy", "Gini", "variance"  #: by criterion
CHOSEN, DRAWN, NOT_DRAWN = "Chosen", "Candidate, drawn", "Candidate, not drawn"


class Split(NamedTuple):
    """The contest at one node."""

    table: pd.DataFrame  #: by feature, the winner first
    impurity_name: str
    impurity: float
    summary: str  #: how the test was chosen, or why there is none
    params: TreeParameters


class Rules(NamedTuple):
    """What decided a node, beside its rows."""

    upper: TreeParameters  #: tried first
    lower: TreeParameters  #: tried if that finds no test
    allowed: Records  #: by feature
    averaged: Records  #: by feature, whether its gain counts in C4.5's average


def explain_split(
    outline: Outline, node: int, scorer: NodeScorer, rules: Rules, progress: Progress
) -> Split:
    """Score a node of a tree that is as it was grown."""
    params, winner = rules.upper, int(outline.tree.nodes["feature"][node])
    gains, ratios = scorer.scores(params)
    if params.choice == CANDIDATE and not (gains > 0).any():
        params = rules.lower
        gains, ratios = scorer.scores(params)
    uncharged = params._replace(mdl_correction=False, chance_correction=False, allow_zero_gain=True)
    raw, raw_ratios = scorer.scores(uncharged)
    is_numeric, has_test = scorer.data.n_values == 0, gains == gains

    charges = np.nan_to_num(raw - gains) * (params.mdl_correction or params.chance_correction)
    tests = []
    for feature in range(len(gains)):
        tests.append(
            _test_text(outline, scorer, params if gains[feature] > 0 else uncharged, feature)
        )
        if raw[feature] == raw[feature] and not has_test[feature]:
            charges[feature] = _unpaid_charge(scorer, params, feature)
        progress(feature / len(gains))
    impurity, raw = scorer.impurity(params.criterion), np.maximum(raw, 0)
    information = np.divide(raw, raw_ratios, out=raw * np.nan, where=raw_ratios > 0)

    contest = _Contest(gains, ratios, winner, params, rules)
    stop = _stop(outline, node, scorer, params, impurity) if winner == NO_FEATURE else ""
    verdicts = [
        "Not among this tree's features"
        if not rules.allowed[feature]
        else contest.verdict(feature, bool(stop))
        if has_test[feature]
        else _why_no_test(scorer, feature, raw[feature], charges[feature], is_numeric[feature])
        for feature in range(len(gains))
    ]
    columns: dict[str, Any] = {"feature": list(outline.schema.features), "test": tests}
    columns |= {IMPURITIES[params.criterion]: impurity - raw, "gain": raw}
    columns["charge"] = np.where(raw == raw, charges, np.nan)
    if params.criterion == ENTROPY:
        columns |= {"split information": information, "gain ratio": ratios}
    table = pd.DataFrame(columns | {"verdict": verdicts})
    summary = stop or contest.summary()
    if scorer.is_coarse(params) and is_numeric.any() and not stop:
        summary += f" In so large a node, a number is tried at up to {COARSE_BINS - 1} thresholds."
    if params.threshold_jitter and winner != NO_FEATURE and is_numeric[winner]:
        summary += " Its threshold was then moved from the best one towards a random point."
    return Split(table.iloc[contest.order], IMPURITIES[params.criterion], impurity, summary, params)


def _test_text(outline: Outline, scorer: NodeScorer, params: TreeParameters, feature: int) -> str:
    stump = scorer.best_test(params, feature)
    kind = stump.nodes["kind"][0]
    if kind in (LEAF, MULTIWAY):
        return "" if kind == LEAF else f"{scorer.data.n_values[feature]:,} branches"
    first = branches_of(stump, outline.schema, 0)[0].condition
    return first.comparison(outline.schema, outline.write)


def _unpaid_charge(scorer: NodeScorer, params: TreeParameters, feature: int) -> float:
    """Return the charge on a test that the search dropped without a score; NaN if unknown."""
    n_values = scorer.data.n_values[feature]
    if params.mdl_correction and not n_values:
        n_cuts = scorer.curve(params, feature).is_allowed.sum()
        return float(np.log2(max(1, n_cuts)) / scorer.weights.sum())
    return np.nan if params.chance_correction and n_values >= params.many_values else 0.0


def _why_no_test(
    scorer: NodeScorer, feature: int, gain: float, charge: float, is_numeric: bool
) -> str:
    if gain != gain:
        values = scorer.data.X[scorer.rows, feature]
        known = values[values == values]
        if not len(known):
            return "No row here has a value"
        return "Branches would be too small" if np.ptp(known) else "Only one value is left here"
    if gain <= 0 or charge == 0:
        return "No gain"
    return "Gain does not repay the MDL charge" if is_numeric else "Gains no more than chance would"


def _stop(
    outline: Outline, node: int, scorer: NodeScorer, params: TreeParameters, impurity: float
) -> str:
    """Say which limit kept a leaf from being searched, if any did."""
    answer = outline.answer(node)
    least = max(params.min_split, 2 * params.min_leaf - TOLERANCE)
    if not len(outline.schema.classes):
        if not np.ptp(scorer.data.targets[scorer.rows]):
            return "A leaf: all its rows have the same target."
    elif answer.weight * (1 - answer.confidence) <= params.min_errors:
        return "A leaf: all its rows are of one class."
    if answer.weight < least:
        return f"A leaf: a node needs {round(least, 3):g} rows to be split."
    if scorer.fractions.sum() < params.min_rows or len(scorer.rows) < 2:
        return "A leaf: too little of any row is left to split."
    if outline.depths[node] >= params.max_depth:
        return f"A leaf: the depth is limited to {params.max_depth}."
    if impurity < params.min_impurity:
        return f"A leaf: its impurity is under the limit of {params.min_impurity:g}."
    return ""


class _Contest:
    """Compares the features that have a test, in the way of `splitting.choosing`."""

    def __init__(
        self, gains: Floats, ratios: Floats, winner: int, params: TreeParameters, rules: Rules
    ) -> None:
        self.gains, self.winner, self.params = gains, winner, params
        self.is_random, self.is_c45 = params.choice == CANDIDATE, params.choice == BEST_RATIO
        by_ratio = params.rank_by_ratio if self.is_random else self.is_c45
        self.merits, self.merit = (ratios, "gain ratio") if by_ratio else (gains, "gain")
        has_test = gains == gains if params.allow_zero_gain else gains > 0
        self.is_sampled = 0 < params.max_features < int((rules.allowed & has_test).sum())
        averaged = gains[rules.averaged & (gains == gains)]
        self.average = float(averaged.mean()) if len(averaged) else np.nan
        self.slack = TOLERANCE if self.is_c45 else 1e-9 * np.nanmax(np.append(self.merits, 0))
        merits = np.where(rules.allowed, np.nan_to_num(self.merits, nan=-1), -2)
        # The winner is among the candidates, however a tie for the last place was broken.
        self.order = np.lexsort((-merits, np.arange(len(gains)) != winner))
        self.candidates = self.order[gains[self.order] > 0][: params.n_candidates].tolist()

    def verdict(self, feature: int, is_stopped: bool) -> str:
        gain, merit, params = self.gains[feature], self.merits[feature], self.params
        if feature == self.winner:
            return DRAWN if self.is_random else CHOSEN
        if gain <= 0 and not params.allow_zero_gain:
            return "No gain"
        if is_stopped:
            return "The node was not searched"
        if self.is_random:
            return self._as_candidate(feature)
        if self.is_c45 and not self.is_sampled and gain < self.average - AVERAGE_GAIN_SLACK:
            return "Gain is below the average"
        if self.winner == NO_FEATURE:
            return "Too many values" if self.is_c45 and self.average != self.average else "No gain"
        lead = merit - self.merits[self.winner]
        if lead < -self.slack:
            return f"Lower {self.merit}"
        if self.is_sampled:
            return "Not in the sample of features" + " or below its average" * self.is_c45
        if params.random_ties:
            return "Tied; lost the draw"
        return "Tied; the earlier column wins"

    def _as_candidate(self, feature: int) -> str:
        if self.is_sampled:
            return "Not drawn"
        last = self.merits[self.candidates].min()
        n_as_good = np.count_nonzero(self.merits >= last - self.slack)
        if abs(self.merits[feature] - last) <= self.slack and n_as_good > len(self.candidates):
            return "Tied for the last candidate's place"
        if feature in self.candidates:
            return NOT_DRAWN
        return f"Not among the best {len(self.candidates)} by {self.merit}"

    def summary(self) -> str:
        sample = f" in a random sample of {self.params.max_features} features" * self.is_sampled
        if self.winner == NO_FEATURE:
            return "A leaf: no feature has a test that qualifies."
        if self.is_random:
            likelier = "; better ones are likelier" * bool(self.params.candidate_power)
            best = f"the best {len(self.candidates)} by {self.merit}"
            return f"Drawn at random among {best}{sample}{likelier}."
        if self.is_c45:
            average = f" ({self.average:.3f})" * (not self.is_sampled)
            return f"Highest gain ratio among the tests of at least average gain{average}{sample}."
        return f"Highest gain{sample}."
