"""Plots in Orange's manner, and tabs that know which of them Save Image should take."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QTabWidget, QVBoxLayout, QWidget
from Orange.widgets.visualize.owscatterplotgraph import LegendItem
from Orange.widgets.visualize.utils.plotutils import AxisItem, PlotWidget
from Orange.widgets.widget import OWWidget

from .text import as_html, plain_label

# These read well on light and dark palettes alike.
BLUE, ORANGE, GREY = QColor("#2f86d6"), QColor("#ec8412"), QColor("#909090")
RED = QColor("#d6453d")
_MAX_TICK_WIDTH = 170
_FEWEST_LINES = 5  #: or a few bars would be blocks


class Plot(PlotWidget):
    """A plot that always shows all of its contents."""

    def __init__(self, **labels: str) -> None:
        """`labels` names the axes that are shown: left, bottom, right or top."""
        sides = ("left", "bottom", "right", "top")
        super().__init__(axisItems={side: AxisItem(side) for side in sides}, enableMenu=False)
        self.setAntialiasing(True)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        self.plotItem.setContentsMargins(4, 8, 10, 4)
        for side in sides:
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setStyle(maxTickLevel=1)
            self.getAxis(side).setLabel(labels.get(side) or None)
            self.plotItem.showAxis(side, side in labels)
        self._legend: LegendItem | None = None

    def sizeHint(self) -> QSize:
        return QSize(420, 280)

    def least_width(self) -> int:
        """Return the width that the axes and the legend need."""
        return int(self.plotItem.effectiveSizeHint(Qt.MinimumSize).width()) + 20  # ticks may widen

    def reset(self) -> None:
        """Remove everything that was drawn."""
        self.plotItem.clear()
        if self._legend is not None:
            self._legend.clear()
            self._legend.hide()

    def add_line(self, x: Any, y: Any, color: QColor, name: str = "", **options: Any) -> Any:
        """Draw a line."""
        pen = pg.mkPen(color, width=2)
        line = pg.PlotDataItem(x, y, pen=pen, antialias=True, **options)
        return self._add(line, name)

    def add_level(self, span: Sequence[float], y: float, name: str) -> Any:
        """Draw a dashed horizontal line across `span`."""
        pen = pg.mkPen(RED, width=1.5, style=Qt.DashLine)
        return self._add(pg.PlotDataItem(span, [y, y], pen=pen), name)

    def add_points(
        self,
        x: Any,
        y: Any,
        color: Any,
        name: str = "",
        tip: Callable[[int], str] | None = None,
        **options: Any,
    ) -> pg.ScatterPlotItem:
        """Draw points. `tip` describes the point of a given index in plain text."""
        options = {"size": 8, "pen": None, "data": list(range(len(x))), **options}
        if tip is not None:
            options |= {"hoverable": True, "tip": lambda x, y, data: as_html(tip(data))}
        return self._add(pg.ScatterPlotItem(x=x, y=y, brush=color, **options), name)

    def show_bars(
        self, names: Sequence[str], values: Any, colors: Sequence[QColor], texts: Sequence[str]
    ) -> None:
        """Show only horizontal bars, from the top, with `names` left of them and `texts` right."""
        self.reset()
        self.name_along("left", names)
        self.name_along("right", texts)
        if names:
            lines, low, high = range(len(names)), min(0, *values), max(0, *values)
            self.addItem(
                pg.BarGraphItem(x0=0, x1=values, y=lines, height=0.7, brushes=colors, pen=(0,) * 4)
            )
            self.addItem(pg.InfiniteLine(0, pen=GREY))
            self.invertY()
            self.setXRange(low, high if high > low else 1, padding=0.03)
            self.setYRange(-0.5, max(len(names), _FEWEST_LINES) - 0.5, padding=0.02)

    def _add(self, item: Any, name: str) -> Any:
        self.addItem(item)
        if name:
            if self._legend is None:
                self._legend = LegendItem()
                self._legend.setColumnCount(3)
                # Under the axis, it hides no point.
                self.plotItem.layout.addItem(self._legend, 4, 1, Qt.AlignCenter)
                self.plotItem.layout.setRowSpacing(3, 10)
            self._legend.addItem(item, name)
            self._legend.show()
        return item

    def count_along(self, side: str, last: int, first: int = 1, unit: float = 1) -> None:
        """Mark an axis with whole numbers only, which lie `unit` apart."""
        steps = (factor * 10**power for power in range(9) for factor in (1, 2, 5))
        step = next(step for step in steps if last <= 10 * step)
        ticks = {first, *range(step, last + 1, step)}
        self.getAxis(side).setTicks([[(tick * unit, str(tick)) for tick in ticks]])

    def name_along(self, side: str, names: Sequence[str]) -> None:
        """Mark the positions 0, 1, ... of an axis with names, which are shortened if long."""
        metrics = self.fontMetrics()
        texts = [
            metrics.elidedText(" ".join(name.splitlines()), Qt.ElideMiddle, _MAX_TICK_WIDTH)
            for name in names
        ]
        axis = self.getAxis(side)
        axis.setStyle(tickLength=0, hideOverlappingLabels=False)
        axis.setTicks([list(enumerate(texts))])
        axis.setWidth(max(map(metrics.horizontalAdvance, texts), default=0) + 14)


class Page(QWidget):
    """A tab: a caption that says what is shown, above `contents`."""

    def __init__(self, title: str, plot: Plot | None, *contents: QWidget) -> None:
        super().__init__()
        self.title, self.plot, self.caption = title, plot, plain_label()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.addWidget(self.caption)
        for part in contents or [plot]:
            layout.addWidget(part, 1)

    def report(self, widget: OWWidget) -> None:
        """Add the plot and its caption to the report, if anything is drawn."""
        if self.plot is not None and self.plot.plotItem.items:
            self.grab()  # lays out a page that has not been shown yet
            widget.report_plot(self.title, self.plot)
            widget.report_caption(escape(self.caption.text()))


class Pages(QTabWidget):
    """Tabs of pages. Name its `graph` in the widget's `graph_name`."""

    def __init__(self, pages: Sequence[Page], current: int) -> None:
        super().__init__()
        self.pages = pages
        for page in pages:
            self.addTab(page, page.title)
        self.setCurrentIndex(current)

    @property
    def graph(self) -> Any:
        """The plot on display; the first one while a page without a plot is open."""
        # Orange gives a PlotItem to pyqtgraph's SVG export, which fails on recent versions of Qt.
        return next(p.plot.scene() for p in (self.currentWidget(), *self.pages) if p.plot)
