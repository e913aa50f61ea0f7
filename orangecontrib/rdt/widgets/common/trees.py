"""Showing one tree as text, and sending it to Orange's viewers."""

from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

from AnyQt.QtCore import QSize
from AnyQt.QtGui import QFontDatabase
from AnyQt.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)
from Orange.data import Table
from Orange.widgets.widget import Output, OWWidget
from orangewidget.utils.signals import LazyValue

from ...core.dataset import Progress
from ...learners import TreeModel
from .background import BackgroundWidget
from .text import counted, plain_label

#: Tree Viewer takes about a second for each thousand nodes, on the GUI thread.
MAX_VIEWER_NODES = 3_000
#: Past these, text and rules would take seconds. Indentation grows with leaves times depth.
MAX_WRITTEN_LEAVES, MAX_TEXT_INDENTS = 50_000, 5_000_000
#: The rules of a tree with more leaves are written only if some widget asks for them.
MAX_EAGER_RULES = 1_000
MAX_SHOWN_LINES, MAX_REPORTED_LINES = 2_000, 500


@dataclass(frozen=True)
class MeasuredTree:
    """A tree with its size, ready for the GUI thread."""

    model: TreeModel
    n_nodes: int
    n_leaves: int
    depth: int

    def __str__(self) -> str:
        leaves = counted(self.n_leaves, "leaf", "leaves")
        return f"{leaves}, depth {self.depth:,}"

    @property
    def suits_viewers(self) -> bool:
        return self.n_nodes <= MAX_VIEWER_NODES


def measure(model: TreeModel) -> MeasuredTree:
    """Return a tree with its size. This may compile: call it in a job."""
    return MeasuredTree(model, model.node_count(), model.leaf_count(), model.depth())


def measure_with_rules(model: TreeModel, progress: Progress) -> tuple[MeasuredTree, Any]:
    """Return a measured tree, and what to send as its rules."""
    tree = measure(model)
    progress(1.0)
    if tree.n_leaves > MAX_WRITTEN_LEAVES:
        return tree, None
    if tree.n_leaves <= MAX_EAGER_RULES:
        return tree, model.rules()
    return tree, LazyValue[Table](cache(model.rules), length=tree.n_leaves)


def warn_if_large(widget: OWWidget, tree: MeasuredTree | None, remedy: str) -> None:
    """Say if `tree` is too large for the viewers or for rules, in place of earlier messages."""
    widget.Warning.add_message("large_tree", "A tree of {:,} nodes would freeze Tree Viewer.\n{}")
    if tree is None or tree.suits_viewers:
        widget.Warning.large_tree.clear()
    else:
        widget.Warning.large_tree(tree.n_nodes, remedy)
    text = (
        "A tree of {:,} leaves is too large for the Rules output.\nIn a script, call its rules()."
    )
    widget.Information.add_message("no_rules", text)
    n_leaves = tree.n_leaves if tree else 0
    widget.Information.no_rules(n_leaves, shown=n_leaves > MAX_WRITTEN_LEAVES)


class TreeSender(QPushButton):
    """Sends trees to `output`, but holds back a large one until this button is pressed.

    The button is visible only while it holds a tree.
    """

    def __init__(self, widget: OWWidget, output: Output) -> None:
        super().__init__("Send Large Tree", widget, autoDefault=False, visible=False)
        self._widget, self._output = widget, output
        self._held: TreeModel | None = None
        self.clicked.connect(self._release)

    def send(self, tree: MeasuredTree | None) -> None:
        """Send `tree`, or send None and warn."""
        model = tree.model if tree else None
        self._held = None if tree is None or tree.suits_viewers else model
        remedy = f"It is not on the {self._output.name} output until you press {self.text()}."
        warn_if_large(self._widget, tree, remedy)
        self.setVisible(self._held is not None)
        self._output.send(model if self._held is None else None)

    def _release(self) -> None:
        self._widget.Warning.large_tree.clear()
        self.hide()
        self._output.send(self._held)


class TreeText(QWidget):
    """A tree in J48's layout, with its size and a Copy button. `footer` takes more controls."""

    def __init__(self, widget: BackgroundWidget, placeholder: str = "") -> None:
        super().__init__()
        self._widget = widget
        #: The whole text, of which the view may show only the start.
        self.text = ""
        self.view = QPlainTextEdit(
            readOnly=True,
            lineWrapMode=QPlainTextEdit.NoWrap,
            placeholderText=placeholder,
            font=QFontDatabase.systemFont(QFontDatabase.FixedFont),
        )
        self.size_label = plain_label()
        self.copy_button = QPushButton("Copy", autoDefault=False, enabled=False, clicked=self.copy)
        self.footer = QHBoxLayout()
        self.footer.addWidget(self.size_label, 1)
        self.footer.addWidget(self.copy_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        layout.addLayout(self.footer)

    def sizeHint(self) -> QSize:
        return QSize(520, 440)

    def set_tree(self, tree: MeasuredTree | None) -> None:
        """Clear the view, and write the text of `tree` in the background."""
        self._widget.cancel("text")
        self._show(("", ""))
        self.size_label.setText(str(tree or ""))
        if tree is None:
            return
        if tree.n_leaves > MAX_WRITTEN_LEAVES or tree.n_leaves * tree.depth > MAX_TEXT_INDENTS:
            self.view.setPlainText("This tree is too large to show.\nIn a script, print it.")
        else:
            self._widget.start(lambda _: _write(tree), self._show, lane="text", holds_outputs=False)

    def copy(self, *_: Any) -> None:
        """Put the whole text on the clipboard."""
        if self.text:
            QApplication.clipboard().setText(self.text)

    def report(self, title: str) -> None:
        """Add the text to the widget's report."""
        if text := self.text or self.view.toPlainText():
            html = f"<pre>{escape(_start_of(text, MAX_REPORTED_LINES))}</pre>"
            self._widget.report_raw(escape(title), html)

    def _show(self, texts: tuple[str, str]) -> None:
        self.text, start = texts
        self.view.setPlainText(start)
        self.copy_button.setEnabled(bool(self.text))


def _write(tree: MeasuredTree) -> tuple[str, str]:
    text = str(tree.model)
    return text, _start_of(text, MAX_SHOWN_LINES)


def _start_of(text: str, n_lines: int) -> str:
    *lines, rest = text.split("\n", n_lines)
    if not rest or len(lines) < n_lines:
        return text
    more = counted(rest.count("\n"), "more line")
    return "\n".join([*lines, f"… and {more}. The widget's Copy button gives them all."])
