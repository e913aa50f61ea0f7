"""What a user would read in a widget."""

from AnyQt.QtGui import QTextDocumentFragment


def plain(html):
    return QTextDocumentFragment.fromHtml(html).toPlainText()


def cells(table):
    model = table.model()
    columns = range(model.columnCount())
    return [[model.index(r, c).data() for c in columns] for r in range(model.rowCount())]


def ticks(plot, side):
    return [text for _, text in plot.getAxis(side)._tickLevels[0]]


def report_of(widget):
    widget.report_html = ""
    widget.send_report()
    return widget.report_html
