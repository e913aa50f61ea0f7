"""The tabs that score an ensemble: its accuracy as it grows, and the diversity of its members."""

import numpy as np
from AnyQt.QtCore import Signal
from AnyQt.QtGui import QColor

from ...learners.analysis import MAX_PAIRED, Scores
from ..common.plots import BLUE, GREY, ORANGE, Page, Plot


class AccuracyPage(Page):
    """Accuracy against the number of trees, beside the members' own."""

    plot: Plot
    #: Emitted with the index of a member whose point is clicked.
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Accuracy", Plot(left="Accuracy (%)", bottom="Number of trees"))
        self.plot.getAxis("left").setScale(100)

    def draw(self, scores: Scores | None, member: int, source: str) -> None:
        """Show `scores`, measured on `source`; without them, `source` says what is lacking."""
        plot = self.plot
        plot.reset()
        plot.count_along("bottom", len(scores.curve) if scores else 0)
        if scores is None:
            self.caption.setText(source)
            return
        own, curve = scores.members, scores.curve
        numbers = np.arange(1, len(curve) + 1)
        plot.add_line(numbers, curve, BLUE, "Trees together")
        points = plot.add_points(
            numbers,
            own,
            GREY,
            "Each alone",
            lambda i: f"Tree {i + 1} alone: {own[i]:.1%}; with those before it: {curve[i]:.1%}",
            size=7,
        )
        points.sigClicked.connect(lambda _, spots, *__: self.picked.emit(spots[0].data()))
        if member >= 0:
            plot.add_points([member + 1], [own[member]], ORANGE, "Selected", size=11)
        low, high = min(own.min(), curve.min()), max(own.max(), curve.max())
        plot.setRange(xRange=(0.5, len(curve) + 0.5), yRange=(low - 0.005, min(1, high + 0.005)))
        self.caption.setText(
            f"On {source}, the ensemble is {curve[-1]:.1%} right. "
            f"Its members alone average {own.mean():.1%}, and the best reaches {own.max():.1%}."
        )


class DiversityPage(Page):
    """The kappa-error diagram of Margineantu and Dietterich."""

    plot: Plot

    def __init__(self) -> None:
        plot = Plot(left="Mean error of the pair (%)", bottom="Agreement of the pair (kappa)")
        plot.getAxis("left").setScale(100)
        super().__init__("Diversity", plot)

    def draw(self, scores: Scores | None, member: int, source: str) -> None:
        """Take the arguments of `AccuracyPage.draw`."""
        self.plot.reset()
        if scores is None or not len(scores.pairs):
            self.caption.setText("A single tree makes no pair." if scores else source)
            return
        faint = QColor(BLUE)
        faint.setAlpha(70 if len(scores.pairs) > 500 else 170)
        with_member = (scores.pairs == member).any(axis=1)
        self._add_pairs(scores, ~with_member, faint, "Pairs of trees")
        self._add_pairs(scores, with_member, ORANGE, f"Pairs with tree {member + 1}")
        errors = max(0, scores.errors.min() - 0.005), scores.errors.max() + 0.005
        self.plot.setRange(xRange=(min(scores.kappas.min(), 0.9), 1), yRange=errors)
        among = f" among the first {MAX_PAIRED}" * (len(scores.members) > MAX_PAIRED)
        self.caption.setText(
            f"Each point is a pair of trees{among}, on {source}. Voting gains most from pairs at "
            f"the lower left: accurate, yet different. Mean kappa: {scores.kappas.mean():.2f}."
        )

    def _add_pairs(self, scores: Scores, mask: np.ndarray, color: QColor, name: str) -> None:
        pairs, kappas, errors = scores.pairs[mask] + 1, scores.kappas[mask], scores.errors[mask]

        def tip(i: int) -> str:
            first, second = pairs[i]
            return f"Trees {first} and {second}: kappa {kappas[i]:.2f}, error {errors[i]:.1%}"

        if len(pairs):
            self.plot.add_points(kappas, errors, color, name, tip, size=6)
