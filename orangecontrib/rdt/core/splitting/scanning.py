"""Finding the best test on each feature of a node.

`features[:n_dead]` cannot split a node or any below it. A subtree reorders only the rest.
"""

import numpy as np

from ..dataset import Floats, Ints, Longs
from ..encoding.columns import Columns, gaps_of, pick_entries
from ..encoding.entries import rank_of
from ..jit import Record, Records, helper, inlined
from ..lowlevel.hashing import uniform
from ..parameters import BEST_GAIN
from ..trees.tree import EQUALS, MULTIWAY, SUBSET, THRESHOLD
from . import scoring as s
from .binned import clear_code, count_codes, list_binned_cuts, scan_multiway
from .cuts import NO_CUT, score_cuts
from .presorted import count_known, list_sorted_cuts
from .tallying import fill_tally
from .tests import kind_for

#: A node whose values fill fewer coarse bins tries every threshold.
MIN_COARSE_BINS = 4

#: The parts of a `Search` that scans use. Passing all of it would cost a tenth more.
Scratch = tuple[Columns, Longs, Longs, Longs, Floats, Records]


@inlined
def retire(features: Ints, frame: Record, index: int) -> None:
    """Mark `features[index]` as dead."""
    features[index], features[frame.n_dead] = features[frame.n_dead], features[index]
    frame.n_dead += 1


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
    entries = stack[frame.start : frame.end]
    node, size = s.describe(counts, columns.terms, sizes, params, weights), len(entries)
    s.know_all(node, histograms)
    whole, present = s.known_rows(node, histograms.known, params, weights), histograms.present
    # Coarse cuts go by weight, so that a row of weight 2 acts as a repeated row.
    is_coarse = params.coarse_cuts & (frame.raw_weight >= columns.min_tallied) & (n_wanted == 0)
    is_tallied = is_coarse | (size >= columns.min_tallied) & (n_wanted == 0) & (
        2 * (len(features) - frame.n_dead) > columns.cells.shape[1]
    )
    if is_tallied:
        fill_tally(
            stack, frame, cursor.tree, columns.cells, histograms.kept, histograms.tally, weights
        )
    is_listed = (frame.listed_at + size <= lists.shape[1]) & (n_wanted == 0) & (not is_coarse)
    # Where only the highest gain counts, a feature need not be scored once it cannot have that.
    only_best = (params.choice == BEST_GAIN) & (n_wanted == 0) & (not params.random_ties)
    is_sorted, n_valid, wanted = frame.is_sorted & is_listed, 0, -np.inf

    for index in range(frame.n_dead, len(features)):
        if n_wanted:
            drawn = index + int(uniform(cursor) * (len(features) - index))
            features[index], features[drawn] = features[drawn], features[index]
        feature = features[index]
        column, score = columns.info[feature], scores[feature]
        kind, slot = kind_for(n_declared[feature], params), column.slot
        in_tally = is_tallied & (column.n_bins > 0) & (is_coarse | (not column.is_coarse))
        by_code, cells, ordered = in_tally | column.binned, histograms.cells, spare
        n_values = n_codes = n_known = 0
        while by_code:
            cells = histograms.tally[column.first_cell :] if in_tally else histograms.cells
            n_codes, uncounted = (
                (column.n_bins, entries[:0]) if in_tally else (column.n_codes, entries)
            )
            n_values = count_codes(
                uncounted, columns.codes, slot, n_codes, cells, node, histograms, weights
            )
            if not (in_tally & column.is_coarse & (n_values < MIN_COARSE_BINS)):
                break
            in_tally, by_code = False, column.binned
        if by_code:
            has_missing = present[n_values - 1] == n_codes
            is_complete = not has_missing or (kind == EQUALS) & params.missing_with_rest
            if not is_complete:
                clear_code(n_codes, cells, node, histograms.known, True)
                n_values -= 1
        else:
            ordered = lists[slot][frame.listed_at :] if is_listed else spare
            if not is_sorted:
                pick_entries(
                    entries, columns.ordered[slot], columns.positions[slot], marks, ordered
                )
            n_known = count_known(ordered[:size], histograms.known, weights)
            n_values = min(
                n_known, 1 + (rank_of(ordered[0]) != rank_of(ordered[max(n_known, 1) - 1]))
            )
            is_complete = n_known == size

        known = whole if is_complete else s.known_rows(node, histograms.known, params, weights)
        if n_values > 1 and kind == MULTIWAY:
            scan_multiway(present[:n_values], cells, node, known, params, score, weights)
        elif n_values > 1:
            for i in range(0 if node.is_two else len(counts)):
                histograms.left[s.label_of(node, i)] = 0
            if by_code:
                tries_last = (kind == EQUALS) & (n_values > 2) & (present[n_values - 1] != n_codes)
                n_cuts = list_binned_cuts(
                    present[:n_values],
                    cells,
                    kind,
                    tries_last,
                    node,
                    known,
                    histograms,
                    params,
                    weights,
                )
            else:
                gaps = gaps_of(columns, column, size, params)
                n_cuts = list_sorted_cuts(
                    ordered[:n_known], gaps, X[:, feature], node, known, histograms, weights
                )
            cuts = histograms.cuts[:n_cuts]
            best = score_cuts(cuts, kind == THRESHOLD, wanted, node, known, params, score, weights)
            if best != NO_CUT:
                if not by_code:
                    score.low, score.high = rank_of(ordered[best]), rank_of(ordered[best + 1])
                elif kind == SUBSET:
                    score.low, score.high = best + 1, n_values
                elif in_tally & column.is_coarse:
                    edges = columns.edges[feature]
                    score.low, score.high = edges[present[best] + 1] - 1, edges[present[best + 1]]
                else:
                    score.low, score.high = present[best], present[min(best + 1, n_values - 1)]
        if by_code and n_values:
            clear_code(present[n_values - 1], cells, node, histograms.known, False)

        if not is_complete:
            if params.tests_missing and n_values and kind == THRESHOLD:
                s.try_is_missing(node, whole, known, histograms, params, score, weights)
                n_values += 1
            s.know_all(node, histograms)
        if params.chance_correction and n_declared[feature] >= params.many_values:
            s.charge_for_chance(score, node, whole.term_sum, n_values)
        if n_values < 2:
            retire(features, frame, index)
        wanted = max(wanted, score.gain) if only_best else wanted
        n_valid += score.gain != s.INVALID and (params.allow_zero_gain or score.gain > 0)
        if n_valid == n_wanted > 0:
            break
    frame.is_sorted = is_listed
