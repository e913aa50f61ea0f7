"""The best of a column's two-way tests, which a scan lists as *cuts*.

With two classes, the counts on the left tell a cut's gain, and that grows with their imbalance. So
no cut in a span gains more than one that would part the span's classes, and most spans are skipped.
"""

import numpy as np

from ..dataset import Floats, Longs
from ..growing.statistics import weight_in, weight_of
from ..jit import Record, Records, inlined, record_type
from ..lowlevel.intrinsics import either
from .criteria import two_class_gain
from .scoring import Known, Node, label_of, set_cut

#: `place` is the last entry or code on the left, `left` the weight there, and `first` that of the
#: first of two classes. With more classes, the scan works out the purity `gained`.
CUT = {
    kind: record_type(gained="f8", first=kind, left=kind, place="i4")
    for kind in (np.int64, np.float64)
}
NO_CUT, _UNSURE = -1, -2
_MIN_BOUNDED, _MIN_SPAN, _N_PROBES = 24, 6, 8


@inlined
def _gained(
    first: float, left: float, floor: float, node: Node, known: Known, weights: Floats | None
) -> float:
    sides, both = (first, left), (known.first, known.weight)
    return two_class_gain(sides, both, known.purity, floor, node.terms, node.criterion, weights)


@inlined
def _may_exceed(
    start: Record, end: Record, floor: float, node: Node, known: Known, weights: Floats | None
) -> bool:
    """Tell whether a cut from `start` to `end` may gain more than `floor`."""
    added = end.first - start.first
    has_excess = end.first * known.weight > known.first * (start.left + added)
    if has_excess and _gained(end.first, start.left + added, floor, node, known, weights) > floor:
        return True
    if has_excess and start.first * known.weight >= known.first * (end.left - added):
        return False
    return _gained(start.first, end.left - added, floor, node, known, weights) > floor


@inlined
def ideal_gain(entries: Longs, node: Node, whole: Known, weights: Floats | None) -> float:
    """Return what the best parting of a few rows would gain: it cuts by the target itself."""
    label, ideal = label_of(node, 0), 0.0
    for last in range(len(entries)):
        part, weight = weight_in(label, entries[last], weights), weight_of(entries[last], weights)
        first = left = whole.weight - whole.weight  # a 0 of the right type
        for i in range(len(entries)):
            own, size = weight_in(label, entries[i], weights), weight_of(entries[i], weights)
            is_left = either(own * weight <= part * size, 1, 0)
            first, left = first + own * is_left, left + size * is_left
        ideal = max(ideal, _gained(first, left, ideal, node, whole, weights))
    return ideal / node.weight


@inlined
def _best_cut(
    cuts: Records,
    span: int,
    floor: float,
    node: Node,
    known: Known,
    to_beat: float,
    weights: Floats | None,
) -> tuple[int, float]:
    """Return the best cut above `floor`, and what it gains. A later one must lead to win."""
    best, end, highest, is_sure = NO_CUT, 0, floor, floor < to_beat
    while end < len(cuts):
        start, end = end, min(end + span, len(cuts))
        if span < len(cuts) and not _may_exceed(
            cuts[start], cuts[end - 1], highest, node, known, weights
        ):
            continue
        for i in range(start, end):
            cut = cuts[np.uint64(i)]
            gained = (
                _gained(cut.first, cut.left, highest, node, known, weights)
                if node.is_two
                else cut.gained
            )
            if gained > highest:
                # Which of nearly tied cuts wins depends on the earlier winners, perhaps skipped.
                # A cut that clearly leads all before it wins whichever those were.
                is_sure |= gained > highest + node.lead
                highest = gained
                if gained > to_beat:
                    to_beat, best = gained + node.lead, i
    return best if is_sure or best == NO_CUT else _UNSURE, to_beat - node.lead


@inlined
def score_cuts(
    size: int,
    is_threshold: bool,
    wanted: float,
    node: Node,
    known: Known,
    score: Record,
    weights: Floats | None,
) -> int:
    """Score the best of so many cuts and return its place, unless it gains less than `wanted`."""
    cuts, params, span = node.histograms.cuts[:size], node.params, size
    charge = np.log2(size) if params.mdl_correction & is_threshold & (size > 1) else 0.0
    to_beat = -np.inf if params.allow_zero_gain else node.lead
    floor = max(wanted * node.weight, charge if charge else -np.inf)
    if node.is_two & is_threshold & (size >= _MIN_BOUNDED):
        span = max(_MIN_SPAN, int(np.sqrt(size) / 2))
        probe = stride = max(2 * span, size // _N_PROBES)
        while probe < size:
            cut, probe = cuts[np.uint64(probe)], probe + stride
            floor = max(floor, _gained(cut.first, cut.left, floor, node, known, weights))
    best, gained = _UNSURE, 0.0
    while best == _UNSURE:
        floor = max(floor - 4 * node.lead, to_beat - node.lead)
        best, gained = _best_cut(cuts, span, floor, node, known, to_beat, weights)
        floor = -np.inf
    if best == NO_CUT:
        return NO_CUT
    set_cut(score, node, gained - charge, known.weight, cuts[best].left, weights)
    return int(cuts[best].place)
