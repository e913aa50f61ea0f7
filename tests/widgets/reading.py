"""What a user would read in a table, along an axis or in a saved picture."""

from operator import attrgetter
from pathlib import Path


def cells(table):
    model = table.model()
    columns = range(model.columnCount())
    return [[model.index(r, c).data() for c in columns] for r in range(model.rowCount())]


def ticks(plot, side):
    return [text for _, text in plot.getAxis(side)._tickLevels[0]]


def save_images(widget, folder):
    """Save each page in each format that Save Image offers; return the files' sizes."""
    sizes = []
    for page in range(widget.pages.count()):
        widget.pages.setCurrentIndex(page)
        for writer in widget.graph_writers:
            path = Path(folder, f"{page}{writer.EXTENSIONS[0]}")
            writer.write(str(path), attrgetter(widget.graph_name)(widget))
            sizes.append(path.stat().st_size)
    return sizes
