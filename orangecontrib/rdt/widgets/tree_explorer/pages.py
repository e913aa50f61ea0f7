"""The tabs under the tree."""

from html import escape

import numpy as np
import pandas as pd
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHBoxLayout, QSpinBox, QTableView, QWidget
from Orange.widgets.widget import OWWidget

from ...core.explaining.node_scores import Curve
from ...estimators.reasons.explanation import KEPT
from ...estimators.reasons.splits import Split
from ..common.plots import BLUE, GREY, ORANGE, Page, Plot
from ..common.table import Column, SortableTable
from ..common.text import clipped, counted, report_items
from .study import Reasons

#: Of a longer curve, only the extremes of so many stretches are drawn.
_MAX_POINTS = 1_000
_PLOT_WIDTH = 330
_MAX_REPORTED_ROWS = 200
_NUMBER = Column("#", "The order.", "d")
_BRANCH = Column("Branch", "The branch that leads to the node.")
_LEFT = "What is left after the test: the node's own, less the gain."
_SPLIT_COLUMNS = {
    "feature": Column("Feature", "Select a numeric one to see all its thresholds."),
    "test": Column("Best test", "The feature's best test at this node."),
    "entropy": Column("Entropy", f"In bits. {_LEFT}", ".3f"),
    "Gini": Column("Gini", _LEFT, ".3f"),
    "variance": Column("Variance", _LEFT, ".4g"),
    "gain": Column("Gain", "The fall in impurity. Missing values gain nothing.", ".3f"),
    "charge": Column(
        "Charge",
        "Taken off the gain: MDL's charge for trying many thresholds or, in a varied tree, what "
        "so many values would gain by chance.",
        ".3f",
    ),
    "split information": Column("Split info", "The entropy of the branches' sizes.", ".3f"),
    "gain ratio": Column("Gain ratio", "The gain less the charge, over the split info.", ".3f"),
    "verdict": Column("Verdict", "Why the test won or lost."),
}


class TablePage(Page):
    """A caption above a table, with a plot beside it when there is one to show."""

    plot: Plot

    def __init__(self, title: str, **labels: str) -> None:
        self.table = SortableTable([_NUMBER], QTableView.SingleSelection)
        plot, body = Plot(**labels), QWidget()
        layout = QHBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.table, 1)
        layout.addWidget(plot)
        plot.setFixedWidth(_PLOT_WIDTH)
        super().__init__(title, plot, body)
        self.clear()

    def clear(self, caption: str = "") -> None:
        """Show only a caption."""
        self.fill(caption, [_NUMBER], [])
        self.clear_plot()

    def clear_plot(self) -> None:
        self.plot.reset()
        self.plot.hide()

    def fill(self, caption: str, columns: list[Column], rows: list[tuple]) -> None:
        self.caption.setText(caption)
        if columns != self.table.model().columns:
            self.table.sortByColumn(0, Qt.AscendingOrder)
            self.table.model().columns = columns
        self.table.horizontalHeader().setVisible(bool(rows))
        self.table.set_rows(rows)
        if _BRANCH in columns:
            self.table.resizeColumnToContents(columns.index(_BRANCH))

    def report(self, widget: OWWidget) -> None:
        rows = self.table.model().rows
        report_items(widget, self.title, [("Summary", self.caption.text() or None)])
        if len(rows) > _MAX_REPORTED_ROWS:
            widget.report_caption(f"The table of {len(rows):,} rows is too long for a report.")
        elif rows:
            self.table.report(widget, "")
        if self.plot.plotItem.items:
            self.grab()  # lays out a page that has not been shown yet
            widget.report_plot("", self.plot)


class SplitPage(TablePage):
    """Each feature's best test at the selected node."""

    def __init__(self) -> None:
        super().__init__("Why This Split", left="Gain", bottom="Threshold")

    def show_split(self, split: Split, node: str, remark: str) -> None:
        table = split.table
        if not table["charge"].any():
            table = table.drop(columns="charge")
        columns = [_SPLIT_COLUMNS[name] for name in table.columns]
        if "variance" in table:
            columns = [c._replace(format=c.format and ".4g") for c in columns]
        rows = [(i, *row) for i, row in enumerate(table.to_numpy().tolist(), 1)]
        caption = f"{node}, {split.impurity_name} {split.impurity:.4g}. {split.summary} {remark}"
        self.fill(caption.strip(), [_NUMBER, *columns], rows)

    def draw(self, feature: str, curve: Curve) -> None:
        """Plot the gains of a feature's thresholds."""
        self.clear_plot()
        if not len(curve.gains):
            return
        step = -(-len(curve.gains) // _MAX_POINTS)
        padded = np.pad(curve.gains, (0, -len(curve.gains) % step), "edge").reshape(-1, step)
        ends = np.array([padded.argmin(axis=1), padded.argmax(axis=1)])
        x, y, is_allowed = (a[np.unique(ends + step * np.arange(len(padded)))] for a in curve)
        self.plot.setLabel("bottom", f"Threshold of {escape(clipped(feature, 30))}")
        self.plot.add_line(x, y, GREY.lighter(130))
        size = 6 if len(x) < 100 else 3
        for own, color, name in (is_allowed, BLUE, "Allowed"), (~is_allowed, GREY, "Too few rows"):
            if own.any():
                self.plot.add_points(
                    x[own], y[own], color, name * (not is_allowed.all()), size=size
                )
        if curve.is_allowed.any():
            best = np.where(curve.is_allowed, curve.gains, -np.inf).argmax()
            self.plot.add_points([curve.thresholds[best]], [curve.gains[best]], ORANGE, size=10)
        self.plot.show()


class PruningPage(TablePage):
    """The decisions of pruning, and CART's curve."""

    def __init__(self) -> None:
        super().__init__("What Pruning Removed", left="Error", bottom="Leaves")

    def show_record(self, reasons: Reasons, n_leaves: int) -> None:
        alpha, before = reasons.explanation.alpha, reasons.grown.n_leaves
        caption = f"Pruning left {n_leaves:,} of {counted(before, 'leaf', 'leaves')}."
        if (reasons.record["action"] == KEPT).all():
            caption = "Nothing was pruned."
        else:
            caption += " Removed nodes are grey; an arrow shows the errors before and after."
        if alpha is None:
            errors = "Estimated errors (training errors, for a collapse)"
            last = Column("If raised", f"{errors} if its largest branch takes its place.", ".2f")
            if reasons.steps:
                caption += " Errors are estimated, and the smaller tree wins within 0.1."
        else:
            errors = "Squared training errors" if reasons.grown.is_numeric else "Training errors"
            last = Column("Alpha", "The cost of a leaf from which this subtree is cut.", ".4g")
            caption += f" A leaf costs alpha = {alpha:.4g}." * bool(alpha)
        columns = [
            _NUMBER,
            _BRANCH,
            Column("Tests", "The feature that the node tested."),
            Column("Rows", "The training rows in the node when this was decided.", ".2f"),
            Column("As subtree", f"{errors} before the decision.", ".2f"),
            Column("As leaf", f"{errors} if the node becomes a leaf.", ".2f"),
            last,
            Column("Decision", "Kept, pruned to a leaf, raised, or collapsed for saving no error."),
        ]
        self.fill(caption, columns, reasons.steps)

    def draw(self, n_leaves: int, curve: pd.DataFrame) -> None:
        """Plot the errors of CART's subtrees, and mark the one of `n_leaves`."""
        self.clear_plot()
        leaves, errors = curve["leaves"].to_numpy(), curve["cross-validated error"].to_numpy()
        x, own = np.log10(leaves), abs(leaves - n_leaves).argmin()
        self.plot.add_line(x, curve["training error"].to_numpy(), GREY, "Training")
        self.plot.add_line(x, errors, BLUE, "Held out")
        self.plot.add_level([0, x.max()], curve["one standard error"].iloc[0], "1 SE")
        self.plot.add_points([x[own]], [errors[own]], ORANGE, size=10)
        factors = (1, 2, 5) if leaves.max() < 500 else (1,)
        ticks = [(np.log10(f * 10**p), f"{f * 10**p:,}") for p in range(8) for f in factors]
        self.plot.getAxis("bottom").setTicks([ticks])
        self.plot.setFixedWidth(max(_PLOT_WIDTH, self.plot.least_width()))
        self.plot.show()


class PathPage(TablePage):
    """The nodes that one row passes."""

    COLUMNS = [
        _NUMBER,
        Column("Depth", "The number of tests above the node.", "d"),
        _BRANCH,
        Column("Row's value", "Of the feature that the branch tests."),
        Column("Share", "The part of the row that takes the branch.", ".1%"),
        Column("Leaf", "Its prediction, and the training rows behind that."),
    ]

    def __init__(self) -> None:
        super().__init__("One Row's Path")
        self.spin = QSpinBox(minimum=1, prefix="Row ", keyboardTracking=False)
        self.spin.setToolTip("The row of Data, or else of the training data, that is followed.")
        top = QHBoxLayout()
        top.addWidget(self.spin)
        top.addWidget(self.caption, 1)
        self.layout().insertLayout(0, top)
