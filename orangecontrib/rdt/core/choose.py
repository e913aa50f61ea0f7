"""The test that a node gets: C4.5's, a random C4.5 candidate, CART's, or a random one."""

from typing import NamedTuple

import numpy as np

from .arena import Arena
from .columns import threshold_between
from .dataset import Floats, Ints
from .jit import bits_of, helper, inlined, pasted
from .partition import Rows, gather
from .rule import C45, TOLERANCE
from .search import Search, hash_rows, retire, score_features, scramble
from .split import GINI_TOLERANCE, INVALID
from .thresholds import tidy
from .tree import EQUALS, LEAF, MULTIWAY, THRESHOLD, Record, Records, counts_at

#: C4.5 considers tests whose gain is at most this far below the average.
AVERAGE_GAIN_SLACK = 1e-3
#: The relative noise that orders tied candidates, so that the first columns are not favoured.
_TIE_NOISE = 1e-10
_RANDOM_DIGITS = 3
#: In a table of more cells than the processor's cache holds, a node with under 1 / 8 of the rows
#: reads them whole: they stay cached for its subtree, as scattered cells of columns would not.
_CACHED_CELLS, _SPARSE = 1 << 21, 8


class Features(NamedTuple):
    """The features as the node at work sees them."""

    order: Ints  #: the dead ones first
    used: Ints  #: the distinct ones on the path
    place: Ints  #: by feature, where it stands in `used`, if it does


@inlined
def uniform(cursor: Record) -> float:
    """Draw from [0, 1)."""
    cursor.seed += 1
    return (scramble(cursor.seed) >> 10) / 2.0**53


@helper
def _noise_of(counts: Records, variant: int) -> int:
    """Return bits for breaking ties. As the memo requires, they depend on the node alone.

    Its key would not do: a row of weight 2 must act as a repeated row.
    """
    noise = variant
    for i in range(len(counts)):
        noise = scramble(noise + bits_of(counts[i].weight) + counts[i].label)
    return noise


@helper
def _best_c45(scores: Records, info: Records, key: int) -> int:
    """Return C4.5's feature. Of tied ones the first wins, unless a `key` shuffles them."""
    total, n_averaged = 0.0, 0
    for feature in range(len(scores)):
        if scores[feature].gain != INVALID and info[feature].averaged:
            total += scores[feature].gain
            n_averaged += 1
    best, best_ratio = LEAF, 0.0
    if n_averaged:
        min_gain = total / n_averaged - AVERAGE_GAIN_SLACK
        for feature in range(len(scores)):
            lead = scores[feature].ratio - best_ratio
            if scores[feature].gain < min_gain or lead < -TOLERANCE:
                continue
            if lead > TOLERANCE:
                best, best_ratio = feature, scores[feature].ratio
            elif key and best != LEAF and scramble(key + feature) > scramble(key + best):
                best = feature
    return best


@helper
def _best_cart(scores: Records, cursor: Record, at_random: bool) -> int:
    """Return the feature of highest gain; of tied ones, the first or any."""
    best, best_gain, n_tied = LEAF, INVALID, 0
    for feature in range(len(scores)):
        gain = scores[feature].gain
        if gain > best_gain + GINI_TOLERANCE:
            best, best_gain, n_tied = feature, gain, 1
        elif at_random and gain > best_gain - GINI_TOLERANCE:
            n_tied += 1
            best = feature if uniform(cursor) * n_tied < 1 else best
    return best


@helper
def _rank_candidates(
    scores: Records, by_ratio: bool, key: int, merits: Floats, candidates: Records
) -> int:
    """List the best features with positive gain, as many as fit; return how many there are."""
    n_listed, candidates[0].feature = 0, LEAF
    for feature in range(len(scores)):
        score = scores[feature]
        if score.gain < TOLERANCE:
            continue
        merit = score.ratio if by_ratio else score.gain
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


@pasted
def _any_candidate(
    search: Search, arena: Arena, rows: Rows, frame: Record, X: Floats, tests: Ints, rule: Record
) -> tuple[int, int, int]:
    """Where every feature with gain is a candidate, draw features and score only those."""
    draws, n_dead, chosen = search.draws, frame.n_dead, LEAF
    for i in range(len(draws)):
        draws[i] = i
    for i in range(len(draws)):
        drawn = i + int(uniform(arena.cursor[0]) * (len(draws) - i))
        draws[i], draws[drawn] = draws[drawn], draws[i]
        frame.n_dead, frame.sorted = 0, False
        counts = counts_at(arena.tree, frame.node)
        score_features(search, rows, frame, counts, draws[i : i + 1], X, tests, rule)
        if search.scores[draws[i]].gain >= TOLERANCE:
            chosen = draws[i]
            break
    frame.n_dead, frame.sorted = n_dead, False
    score = search.scores[max(0, chosen)]
    return chosen, score.low, score.high


@pasted
def _listed_test(
    search: Search,
    arena: Arena,
    rows: Rows,
    frame: Record,
    features: Ints,
    X: Floats,
    tests: Ints,
    rule: Record,
    variant: int,
) -> tuple[int, int, int]:
    """Score every feature, unless the memo knows the node; take the best test or a candidate."""
    key = hash_rows(rows, frame) + scramble(-1 - variant) if rule.n_candidates else 0
    slot, size = key & (len(search.memo) - 1), frame.end - frame.start
    if not rule.n_candidates or search.memo[slot].key != key or search.memo[slot].size != size:
        # A larger node keeps its slot, having cost more. Slot 0 takes whatever is not kept.
        slot = 0 if search.memo[slot].size > size else slot
        counts = counts_at(arena.tree, frame.node)
        score_features(search, rows, frame, counts, features, X, tests, rule)
        scores, choices, memo = search.scores, search.choices[slot], search.memo[slot]
        noise = _noise_of(counts, variant) if rule.n_candidates else 0
        n_listed = 1
        if rule.method != C45:
            choices[0].feature = _best_cart(scores, arena.cursor[0], rule.at_random)
        elif rule.at_random:
            n_listed = _rank_candidates(scores, rule.rank_by_ratio, noise, search.merits, choices)
        else:
            choices[0].feature = _best_c45(scores, search.columns.info, 0 if rule.as_j48 else noise)
        memo.key, memo.size, memo.n_candidates = key, size, n_listed
        for i in range(n_listed):
            score = scores[max(0, choices[i].feature)]
            choices[i].low, choices[i].high = score.low, score.high

    n_listed = search.memo[slot].n_candidates
    pick = int(uniform(arena.cursor[0]) * n_listed) if n_listed > 1 else 0
    choice = search.choices[slot, pick]
    return choice.feature, choice.low, choice.high


@pasted
def choose_scored(
    search: Search,
    arena: Arena,
    rows: Rows,
    frame: Record,
    features: Ints,
    X: Floats,
    tests: Ints,
    rule: Record,
    variant: int,
) -> tuple[int, float]:
    """Return the feature and threshold of the best test, or of one among the best."""
    if rule.at_random and rule.n_candidates >= len(tests):
        feature, low, high = _any_candidate(search, arena, rows, frame, X, tests, rule)
    else:
        feature, low, high = _listed_test(
            search, arena, rows, frame, features, X, tests, rule, variant
        )
    if feature == LEAF or tests[feature] != THRESHOLD:
        return feature, float(low)
    column = X[:, feature]
    return feature, threshold_between(search.columns, feature, column, low, high, rule.as_j48)


@inlined
def _first_from(values: Floats, low: float, high: float, share: float) -> float:
    """Return the first of the nominal `values` from a point on the way from `low` to `high`."""
    point, found = low + int(share * (high - low + 1)), int(high)
    for i in range(len(values) if low < point < high else 0):
        found = min(found, int(values[i] if values[i] >= point else high))
    return float(found) if point > low else low


@inlined
def choose_blind(
    cursor: Record,
    rows: Rows,
    frame: Record,
    features: Features,
    X: Floats,
    turned: Floats,
    tests: Ints,
    rule: Record,
) -> tuple[int, float]:
    """Return a random feature that varies in the node, and a threshold; gather its values."""
    order, entries = features.order, rows.entries[frame.start : frame.end]
    by_row = (X.size > _CACHED_CELLS) & (len(entries) * _SPARSE < len(X))
    while frame.n_dead < len(order):
        index = frame.n_dead + int(uniform(cursor) * (len(order) - frame.n_dead))
        feature = int(order[index])
        place = features.place[feature]
        is_new = not ((place < frame.n_used) & (features.used[place] == feature))
        kind, low, high = tests[feature], np.inf, -np.inf
        if frame.n_used < rule.max_features or not is_new:
            if by_row:
                low, high, frame.missing = gather(entries, X[:, feature], rows.values)
            else:
                low, high, frame.missing = gather(entries, turned[feature], rows.values)
        varies = low < high or (
            low == high and frame.missing and rule.missing_with_rest and kind == EQUALS
        )
        if not (varies and kind != MULTIWAY and rule.reuse_numeric):
            retire(order, frame, index)
        if varies:
            if is_new:
                features.used[frame.n_used], features.place[feature] = feature, frame.n_used
                frame.n_used += 1
            share = uniform(cursor)
            if kind == EQUALS:
                return feature, _first_from(rows.values[: len(entries)], low, high, share)
            threshold = low * (1 - share) + high * share  # high - low could overflow
            return feature, tidy(threshold, low, high, _RANDOM_DIGITS)
    return LEAF, 0.0
