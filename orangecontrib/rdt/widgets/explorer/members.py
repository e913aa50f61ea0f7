"""The table of an ensemble's members."""

import numpy as np
from AnyQt.QtCore import QSize

from ...learners.exploring.ensembles import Member
from ...learners.exploring.scores import SCORES, Score, Scores
from ..common.table import Column, SortableTable
from ..common.text import clipped, plain_label

_WEIGHT, _SCORE, _NOTES = 4, 5, 6
_MAX_NOTE_LENGTH = 400


def _columns(score: Score) -> list[Column]:
    return [
        Column("Tree", "The order in which the members were grown.", "d"),
        Column("Root", "The feature that the tree tests first."),
        Column("Nodes", "The size of the tree.", ",d"),
        Column("Depth", "The number of tests on its longest path.", "d"),
        Column("Weight", "Its share of the vote.", ".1%"),
        Column(score.title, f"Of this tree alone. {score.meaning}", score.format),
        Column("Notes", "The tree's feature subset, or the mark of the standard tree."),
    ]


class MemberTable(SortableTable):
    """Shows only the columns that tell the members apart."""

    def __init__(self) -> None:
        super().__init__(_columns(SCORES["accuracy"]), SortableTable.SingleSelection)
        #: Notes are too long for a column. This label shows the selected member's.
        self.note = plain_label()
        self.note.setToolTip(self.model().columns[_NOTES].tip)

    def set_members(self, members: list[Member], scores: Scores | None, selected: int) -> None:
        """Show the members, and select one unless `selected` is negative."""
        self.setColumnHidden(_WEIGHT, len({member.weight for member in members}) < 2)
        self.setColumnHidden(_SCORE, scores is None)
        self.setColumnHidden(_NOTES, True)
        if scores:
            self.model().columns = _columns(scores.score)
        own = scores.members if scores else np.full(len(members), np.nan)
        rows = [(i + 1, *member[:-1], own[i], member.note) for i, member in enumerate(members)]
        self.set_rows(rows, [selected] if selected >= 0 else [])

    def show_note(self, member: int) -> None:
        """Show the note on a member, if it has one; a negative index is no member."""
        note = self.model().rows[member][_NOTES] if member >= 0 else ""
        self.note.setText(note and f"Tree {member + 1}: {clipped(note, _MAX_NOTE_LENGTH)}.")
        self.note.setVisible(bool(note))

    def sizeHint(self) -> QSize:
        header = self.horizontalHeader()
        *others, last = (c for c in range(header.count()) if not self.isColumnHidden(c))
        width = max(self.sizeHintForColumn(last), header.sectionSizeHint(last))  # it stretches
        width += sum(map(self.columnWidth, others)) + self.verticalScrollBar().sizeHint().width()
        return QSize(width + 2 * self.frameWidth() + 4, super().sizeHint().height())
