"""Finding the best test on each feature of a node.

`features[:n_dead]` cannot split a node or any below it. A subtree reorders only the rest.
"""

import numpy as np

from ..dataset import Floats, Ints, Longs
from ..encoding.columns import Columns, gaps_of, pick_entries
from ..jit import Record, Records, helper, inlined, unsigned
from ..lowlevel.hashing import uniform
from ..parameters import BEST_GAIN
from ..trees.tree import THRESHOLD
from . import scoring as s
from .binned import count_codes, list_present, scan_binned
from .cuts import ideal_gain
from .presorted import scan_sorted
from .tallying import fill_tally
from .tests import kind_for

#: A node whose values fill fewer coarse bins tries every threshold.
MIN_COARSE_BINS = 4
#: So few rows are soon parted as well as they can be. The fewest do not repay sorted lists.
_FEW_ROWS, UNLISTED_ROWS = 7, 4

#: The parts of a `Search` that scans use. Passing all of it would cost a tenth more.
Scratch = tuple[Columns, Longs, Longs, Longs, Floats, Records]


@inlined
def retire(features: Ints, frame: Record, index: int) -> None:
    """Mark `features[index]` as dead."""
    features[index], features[frame.n_dead] = features[frame.n_dead], features[index]
    frame.n_dead += 1


@inlined
def wants_only_best(params: Record) -> bool:
    return bool((params.choice == BEST_GAIN) & (not (params.random_ties or params.max_features)))


@helper
def scan_features(
    task: tuple[Scratch, Longs, Record, Ints, int, Record, Floats, Ints, Record],
    counts: Records,
    histograms: s.Histograms,
    weights: Floats | None,
) -> None:
    """Score the live features or, if any are wanted, draw them until so many have a test."""
    scratch, stack, frame, features, n_wanted, cursor, X, n_declared, params = task
    columns, lists, marks, spare, sizes, scores = scratch
    entries, size, takes_all = stack[frame.start : frame.end], frame.end - frame.start, not n_wanted
    node = s.describe(counts, columns.terms, sizes, params, histograms, weights)
    whole = s.known_rows(node, histograms.known, True, weights)

    # Coarse cuts go by weight, so that a row of weight 2 acts as a repeated row.
    is_coarse = takes_all & params.coarse_cuts & (frame.raw_weight >= columns.min_tallied)
    is_lively = 2 * (len(features) - frame.n_dead) > columns.cells.shape[1]
    is_tallied = is_coarse | (takes_all & is_lively & (size >= columns.min_tallied))
    if is_tallied:
        fill_tally(stack, frame, cursor.tree, columns.cells, histograms.tallies, weights)
    is_listed = takes_all & (frame.listed_at + size <= lists.shape[1]) & (not is_coarse)
    is_sorted, frame.is_sorted = frame.is_sorted & is_listed, is_listed

    # Where only the highest gain counts, a test is not `wanted` below the best so far. A few rows
    # are soon parted as well as they can be, and then no feature after that `winner` is scanned.
    only_best = takes_all & wants_only_best(params)
    n_valid, wanted, ideal, winner = 0, -np.inf, np.inf, len(scores)
    if only_best & node.is_two & (size <= (_FEW_ROWS if is_sorted else UNLISTED_ROWS)):
        ideal = ideal_gain(entries, node, whole, weights) - params.gain_tolerance / 2
        frame.is_sorted = is_sorted

    for index in range(frame.n_dead, len(features)):
        if n_wanted:
            drawn = index + int(uniform(cursor) * (len(features) - index))
            features[index], features[drawn] = features[drawn], features[index]
        feature = unsigned(features[unsigned(index)])
        column, score = columns.info[feature], scores[feature]
        if (feature > winner) & column.is_complete:
            continue
        kind, slot = kind_for(n_declared[feature], params), unsigned(column.slot)

        cells = histograms.tallies.now[unsigned(column.first_cell) :]
        n_codes, n_values = column.n_bins, 0
        if is_tallied & (n_codes > 0) & (is_coarse | (not column.is_coarse)):
            n_values = list_present(0, n_codes + 1, 0, cells, node)
            n_values *= (n_values >= MIN_COARSE_BINS) | (not column.is_coarse)
        is_rough = column.is_coarse & (n_values > 0)
        if column.binned and not n_values:
            cells, n_codes = histograms.cells, column.n_codes
            n_values = count_codes(entries, columns.codes[slot], n_codes, node, weights)

        if n_values:
            n_values, known = scan_binned(
                n_values, n_codes, cells, kind, wanted, node, whole, score, weights
            )
            if is_rough & (score.gain != s.INVALID):
                edges = columns.edges[feature]
                score.low, score.high = edges[score.low + 1] - 1, edges[score.high]
        else:
            ordered = (lists[slot][unsigned(frame.listed_at) :] if is_listed else spare)[:size]
            if not is_sorted:
                positions = columns.positions[slot]
                pick_entries(entries, columns.ordered[slot], positions, marks, ordered)
            gaps = gaps_of(columns, column, size, params)
            n_values, known = scan_sorted(
                ordered, gaps, X[:, feature], wanted, node, whole, score, weights
            )

        if not known.is_all:
            if params.tests_missing and n_values and kind == THRESHOLD:
                s.try_is_missing(node, whole, known, score, weights)
                n_values += 1
            s.know_all(node)
        if params.chance_correction and n_declared[feature] >= params.many_values:
            s.charge_for_chance(score, node, whole.term_sum, n_values)
        if n_values < 2:
            retire(features, frame, index)
        wanted = max(wanted, score.gain) if only_best else wanted
        winner = min(winner, feature) if score.gain >= ideal else winner
        has_gain = params.allow_zero_gain or score.gain >= params.gain_tolerance
        n_valid += has_gain and score.gain != s.INVALID
        if n_valid == n_wanted > 0:
            break
