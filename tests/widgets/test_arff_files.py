"""ARFF files in Orange's File widget."""

import pytest
from Orange.widgets.data.owfile import OWFile
from Orange.widgets.tests import base
from Orange.widgets.utils.filedialogs import RecentPath

from tests.learners.test_arff import HEADER


class TestFileWidget(base.WidgetTest):
    @pytest.fixture(autouse=True)
    def _folder(self, tmp_path):
        self.path = tmp_path / "data.arff"

    def open(self, rows):
        self.path.write_text(HEADER + rows)
        recent = [RecentPath(str(self.path), None, None)]
        self.widget = self.create_widget(OWFile, stored_settings={"recent_paths": recent})
        self.widget.load_data()
        return self.get_output(self.widget.Outputs.data)

    def test_target_and_weights_survive_an_edit(self):
        opened = self.open("1,a,{2}\n2,b")
        model = self.widget.domain_editor.model()
        model.setData(model.index(0, 0), "renamed")
        self.widget.apply_domain_edit()
        edited = self.get_output(self.widget.Outputs.data)
        assert "renamed" in edited.domain
        for table in (opened, edited):
            assert table.domain.class_var.values == ("b", "a") and list(table.W) == [2, 1]

    def test_malformed_file_shows_the_cause_and_sends_nothing(self):
        assert self.open("1,a\n2,c") is None
        assert "Line 6: 'kind' must be" in str(self.widget.Error.unknown)
