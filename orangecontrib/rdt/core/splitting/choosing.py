"""Choosing among the scored tests: by gain ratio, by gain, or among the best few."""

import numpy as np

from ..dataset import Dataset, Floats, Ints
from ..encoding.binning import MAX_BINNED_VALUES
from ..growing.partition import copy_items, gather
from ..growing.workspace import Workspace, node_of
from ..jit import Record, Records, bits_of, helper, inlined, pasted
from ..lowlevel.hashing import scramble, uniform
from ..lowlevel.shell_sort import shell_sort
from ..parameters import BEST_GAIN, CANDIDATE, SQUARED_ERROR, TOLERANCE
from ..trees.tree import SQUARES, SUBSET, SUM, THRESHOLD, WEIGHT, counts_of
from .scoring import INVALID, IS_MISSING
from .search import Search, hash_rows, score_features
from .tests import RANDOM_DIGITS, kind_for, point_between, set_test, threshold_between, tidy

#: C4.5 considers tests whose gain is at most this far below the average.
AVERAGE_GAIN_SLACK = 1e-3
#: The relative noise that orders tied candidates, so that the first columns are not favoured.
_TIE_NOISE = 1e-10
_UNSURE_BITS = 28  #: the last ones of a sum of fractions
NO_FEATURE = -1


@inlined
def _rounded_bits(amount: float, n_dropped: int) -> int:
    return (bits_of(amount) + (1 << n_dropped >> 1)) >> n_dropped << n_dropped


@helper
def _noise_of(counts: Records, variant: int, params: Record) -> int:
    """Return bits for breaking ties. As the memo requires, they depend on the node alone.

    Its key would not do: a row of weight 2 must act as a repeated row.
    """
    noise = np.int64(variant)
    if params.criterion == SQUARED_ERROR:
        # The sums' bits change with the target's unit and the order of rows; this ratio does not.
        weight, total = counts[WEIGHT].amount, counts[SUM].amount
        ratio = total / max(weight, 1e-300) * (total / max(counts[SQUARES].amount, 1e-300))
        noise += _rounded_bits(weight, _UNSURE_BITS)
        return scramble(int(noise + (int(min(ratio, 1.0) * 2**24 + 0.5) << 8)))
    # Where it steers much of a tree, it must not hang on how the weights were rounded.
    n_dropped = _UNSURE_BITS if params.candidate_power else 0
    for i in range(len(counts)):
        bits = _rounded_bits(counts[i].amount, n_dropped)
        noise = np.int64(scramble(int(noise + bits + counts[i].label)))
    return int(noise)


@helper
def _best_ratio(scores: Records, info: Records, key: int) -> int:
    """Return C4.5's feature. Of tied ones the first wins, unless a `key` shuffles them."""
    total, n_averaged = 0.0, 0
    for feature in range(len(scores)):
        if scores[feature].gain != INVALID and info[feature].averaged:
            total += scores[feature].gain
            n_averaged += 1
    best, best_ratio = NO_FEATURE, 0.0
    if n_averaged:
        min_gain = total / n_averaged - AVERAGE_GAIN_SLACK
        for feature in range(len(scores)):
            lead = scores[feature].ratio - best_ratio
            if scores[feature].gain < min_gain or lead < -TOLERANCE:
                continue
            if lead > TOLERANCE:
                best, best_ratio = feature, scores[feature].ratio
            elif key and best != NO_FEATURE and scramble(key + feature) > scramble(key + best):
                best = feature
    return best


@helper
def _best_gain(scores: Records, cursor: Record, params: Record) -> int:
    """Return the feature of highest gain; of tied ones, the first or any."""
    best, best_gain, n_tied = NO_FEATURE, INVALID if params.allow_zero_gain else 0.0, 0
    for feature in range(len(scores)):
        gain = scores[feature].gain
        if gain > best_gain + params.gain_tolerance:
            best, best_gain, n_tied = feature, gain, 1
        elif params.random_ties and gain > best_gain - params.gain_tolerance:
            n_tied += 1
            best = feature if uniform(cursor) * n_tied < 1 else best
    return best


@helper
def _rank_candidates(
    scores: Records, params: Record, key: int, merits: Floats, candidates: Records
) -> int:
    """List the best features with positive gain, as many as fit; return how many there are."""
    n_listed, candidates[0].feature = 0, NO_FEATURE
    for feature in range(len(scores)):
        score = scores[feature]
        if score.gain < params.gain_tolerance:
            continue
        merit = score.ratio if params.rank_by_ratio else score.gain
        merit *= 1 + _TIE_NOISE * scramble(key + feature) / 2.0**63
        if n_listed < len(candidates):
            n_listed += 1
        elif merit <= merits[n_listed - 1]:
            continue
        place = n_listed - 1
        while place and merits[place - 1] < merit:
            merits[place], candidates[place].feature = (
                merits[place - 1],
                candidates[place - 1].feature,
            )
            place -= 1
        merits[place], candidates[place].feature = merit, feature
    return n_listed


@inlined
def _list_choices(
    search: Search, frame: Record, space: Workspace, params: Record, slot: int
) -> int:
    """Put the best scored test, or the candidates, into a slot of the memo; count them."""
    scores, choices, n_listed = search.scores, search.choices[slot], 1
    counts = counts_of(space.tree, node_of(space, frame))
    has_noise = (params.n_candidates > 0) & (params.choice != BEST_GAIN)
    noise = _noise_of(counts, frame.variant, params) if has_noise else 0
    if params.choice == CANDIDATE:
        n_listed = _rank_candidates(scores, params, noise, search.merits, choices)
    elif params.choice == BEST_GAIN:
        choices[0].feature = _best_gain(scores, space.cursor[0], params)
    else:
        choices[0].feature = _best_ratio(scores, search.columns.info, noise * params.random_ties)
    chance, power = 0.0, params.candidate_power
    for i in range(n_listed):
        score = scores[max(0, choices[i].feature)]
        chance += (search.merits[i] / search.merits[0]) ** power if power and n_listed > 1 else 1.0
        choices[i].low, choices[i].high, choices[i].chance = score.low, score.high, chance
    return n_listed


@pasted
def _chosen(
    search: Search, space: Workspace, frame: Record, order: Ints, data: Dataset, params: Record
) -> Record:
    """Score the features, unless the memo knows the node; take the best test or a candidate."""
    features, n_wanted, n_dead, size = (
        order,
        params.max_features,
        frame.n_dead,
        frame.end - frame.start,
    )
    # Where every feature with gain is a candidate, only the one that is drawn need be scored.
    takes_any = params.choice == CANDIDATE and params.n_candidates >= len(order)
    takes_any &= params.candidate_power == 0
    if takes_any:
        features, n_wanted, frame.n_dead = search.draws, 1, 0
        for i in range(len(features)):
            features[i] = i
    is_shared = (params.n_candidates > 0) & (n_wanted == 0) & (not frame.is_unique)
    key = hash_rows(space.rows, frame) + scramble(-1 - frame.variant) if is_shared else 0
    slot = key & (len(search.memo) - 1)
    if not is_shared or search.memo[slot].key != key or search.memo[slot].n_rows != size:
        score_features(search, space, frame, features, n_wanted, data, params, space.rows.weights)
        # A larger node keeps its slot, having cost more. Slot 0 takes whatever is not kept.
        slot = 0 if search.memo[slot].n_rows > size else slot
        memo = search.memo[slot]
        memo.key, memo.n_rows = key, size
        memo.n_candidates = _list_choices(search, frame, space, params, slot)
    if takes_any:
        frame.n_dead = n_dead
    choices, n_listed, index = search.choices[slot], search.memo[slot].n_candidates, 0
    point = uniform(space.cursor[0]) * choices[n_listed - 1].chance if n_listed > 1 else 0.0
    for i in range(n_listed - 1):
        index += choices[i].chance <= point
    return choices[index]


@pasted
def _set_subset(
    search: Search, space: Workspace, frame: Record, choice: Record, data: Dataset, params: Record
) -> None:
    """A score has no room for a subset, so the chosen feature is scanned once more."""
    at, node = space.cursor[0], node_of(space, frame)
    n_dead, was_sorted = frame.n_dead, frame.is_sorted
    search.draws[0], frame.n_dead = choice.feature, 0
    score_features(search, space, frame, search.draws[:1], 1, data, params, space.rows.weights)
    frame.n_dead, frame.is_sorted = n_dead, was_sorted
    # The side with fewer values is listed, so that a new value goes with the many.
    ordered, n_first = search.weighted.present[: choice.high], choice.low
    codes = ordered[:n_first] if 2 * n_first <= len(ordered) else ordered[n_first:]
    keys = search.weighted.keys[: len(codes)]
    copy_items(codes, keys)
    shell_sort(keys, codes)
    node.first_value, node.n_values = at.n_values, len(codes)
    copy_items(codes, space.tree.values[at.n_values : at.n_values + len(codes)])
    at.n_values += len(codes)


@pasted
def choose_scored(
    search: Search, space: Workspace, frame: Record, order: Ints, data: Dataset, params: Record
) -> None:
    """Give the node the best test, or one among the best, if it has any; gather its feature."""
    choice = _chosen(search, space, frame, order, data, params)
    feature, low, high = choice.feature, choice.low, choice.high
    if feature != NO_FEATURE:
        kind, values = kind_for(data.n_values[feature], params), data.X[:, feature]
        threshold, observed = float(low), params.observed_thresholds
        if kind == SUBSET:
            _set_subset(search, space, frame, choice, data, params)
        elif kind == THRESHOLD and low == IS_MISSING:
            threshold = np.inf
        elif kind == THRESHOLD:
            threshold = threshold_between(search.columns, feature, values, low, high, observed)
        least, most = gather(space.rows, frame, values)
        if params.threshold_jitter and kind == THRESHOLD and low != IS_MISSING:
            frame.is_unique |= search.columns.info[feature].n_codes > MAX_BINNED_VALUES
            point = point_between(least, most, uniform(space.cursor[0]))
            threshold = tidy(
                point_between(threshold, point, params.threshold_jitter), least, most, RANDOM_DIGITS
            )
        set_test(node_of(space, frame), frame, kind, feature, threshold, params)
