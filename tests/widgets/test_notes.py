"""Remarks on suspicious columns, in files as people save them."""

import tempfile
from pathlib import Path

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.widgets.tests import base

from orangecontrib.rdt.widgets.owc45tree import OWC45Tree

from .support import shown


class TestNotes(base.WidgetTest):
    def warnings_for(self, data):
        widget = self.create_widget(OWC45Tree)
        self.send_signal(widget.Inputs.data, data, widget=widget)
        warnings = shown(widget, "Warning")
        self.send_signal(widget.Inputs.data, None, widget=widget)
        assert not shown(widget, "Warning")
        return warnings

    def read(self, cells):
        lines = [f"{i};{cell};{'ab'[i % 2]}" for i, cell in enumerate(cells)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            path.write_text("\n".join(["n;price;cD#class", *lines]))
            return Table(str(path))

    def test_bundled_data_gets_none(self):
        for name in ("iris", "zoo", "titanic", "heart_disease", "brown-selected"):
            assert not self.warnings_for(Table(name))

    def test_an_identifier_is_named(self):
        iris = Table("iris")
        patient = DiscreteVariable("<patient>", [f"P{i}" for i in range(150)])
        (warning,) = self.warnings_for(iris.add_column(patient, np.arange(150)))
        assert "identifier" in warning and "'<patient>'" in warning
        assert not self.warnings_for(iris.add_column(patient, np.arange(150) % 30))

    def test_decimal_commas_are_named_as_categories_or_as_text(self):
        few = self.read(["1,5", "2", "-0,25", ""] * 25)
        many = self.read([f"1.{i:03},5" for i in range(300)])
        assert few.domain["price"].is_discrete and many.domain["price"].is_string
        for data in (few, many):
            (warning,) = self.warnings_for(data)
            assert "decimal commas" in warning and "'price'" in warning

    def test_other_commas_get_none(self):
        assert not self.warnings_for(self.read(["red, dry", "1,5", "white"] * 30))
