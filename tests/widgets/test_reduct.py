"""The Rough-Set Reduct widget."""

import tempfile
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import Qt
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.rdt.learners import ReductSearch, TableRoughSet
from orangecontrib.rdt.widgets import owreduct
from orangecontrib.rdt.widgets.owreduct import OWReduct
from orangecontrib.rdt.widgets.reduct.pages import MAX_GRID_FEATURES

from .reading import cells, save_images, ticks
from .support import rendered, report_of, settle

HEART = Table("heart_disease")


class TestReduct(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWReduct)

    def search(self, data, preset="As published", **params):
        self.widget.form.buttons[preset].click()
        self.widget.form.set_params(params)
        self.send_signal(self.widget.Inputs.data, data, widget=self.widget)
        settle(self.widget)

    def output(self, name):
        settle(self.widget)
        return self.get_output(getattr(self.widget.Outputs, name), widget=self.widget)

    def test_both_presets_give_what_scripts_give(self):
        for preset, search in [
            ("Recommended", ReductSearch()),
            ("As published", ReductSearch.published()),
        ]:
            self.search(HEART, preset)
            subsets, expected = self.output("subsets"), search(HEART)
            self.assertEqual(list(subsets), list(expected))
            self.assertEqual(subsets.search.params | {"n_jobs": None}, search.params)
            self.assertEqual(tuple(self.output("features")), expected.features)
            self.assertEqual(self.output("reduced_data").domain.attributes, expected.features)
            self.assertEqual(
                [row[1:3] for row in cells(self.widget.table)],
                [[str(len(s.features)), f"{s.dependency:.3f}"] for s in expected],
            )
            self.assertFalse(self.widget.Warning.active)

    def test_every_parameter_has_a_control(self):
        self.assertEqual(set(self.widget.form.controls), set(ReductSearch().params) - {"n_jobs"})

    def test_a_selection_in_a_sorted_table_is_picked_by_hand(self):
        self.search(HEART, radius=0.05)
        widget, everything = self.widget, self.output("subsets")
        widget.table.sortByColumn(1, Qt.DescendingOrder)
        sizes = [int(row[1]) for row in cells(widget.table)]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        widget.table.selectRow(len(sizes) - 1)
        picked = everything[int(cells(widget.table)[-1][0]) - 1]
        self.assertEqual(list(self.output("subsets")), [picked])
        self.assertIsNone(self.output("subsets").search)
        self.assertEqual(self.output("reduced_data").domain.attributes, picked.features)
        self.assertTrue(widget.Warning.picked.is_shown())
        for step, row in zip(picked.steps, cells(widget.steps.table), strict=True):
            self.assertEqual(row[1:3], [step.feature.name, f"{step.dependency:.3f}"])
            self.assertTrue(all(feature.name in row[3] for feature in step.candidates))
        for send_all in widget.send_all_button.click, widget.table.selectAll:
            send_all()
            self.assertIs(self.output("subsets"), everything)
            self.assertFalse(widget.Warning.picked.is_shown())

    def test_a_selection_is_saved_but_does_not_outlive_its_subsets(self):
        self.search(HEART)
        self.widget.table.select([2, 4])
        picked = list(self.output("subsets"))
        settings = self.widget.settingsHandler.pack_data(self.widget)
        self.widget = self.create_widget(OWReduct, stored_settings=settings)
        self.search(HEART)
        self.assertEqual(list(self.output("subsets")), picked)
        self.widget.form.set_params({"random_state": 1})
        self.assertEqual(self.output("subsets").search.random_state, 1)

    def test_regions_and_core(self):
        titanic = Table("titanic").copy()
        with titanic.unlocked():
            titanic.Y[:3] = np.nan
        self.search(titanic)
        rough, features = TableRoughSet(titanic), self.output("subsets")[0].features
        regions = self.output("regions").get_column("Region")
        np.testing.assert_array_equal(regions == 0, rough.positive_region(features))
        np.testing.assert_array_equal(regions == 1, rough.boundary(features))
        self.assertTrue(np.isnan(regions[:3]).all())
        self.assertTrue(self.widget.Information.unknown_class.is_shown())
        self.assertEqual(ticks(self.widget.grid.plot, "left"), ["★ status", "★ age", "sex"])
        self.assertEqual(ticks(self.widget.grid.plot, "right")[:2], ["100%", "100%"])

    def test_a_large_table_is_sampled_and_waits_for_its_regions(self):
        with patch.object(owreduct, "MAX_ROWS_UNASKED", 100):
            self.search(HEART, max_rows=50)
            self.assertIn("50 of 303", str(self.widget.Information.sampled))
            self.assertIsNone(self.output("regions"))
            self.widget.all_rows_button.click()
            self.assertEqual(len(self.output("regions")), len(HEART))

    def test_it_says_when_all_searches_agree(self):
        self.search(HEART, n_candidates=1)
        self.assertTrue(self.widget.Warning.one_subset.is_shown())
        self.search(HEART)
        self.assertFalse(self.widget.Warning.one_subset.is_shown())

    def test_the_radius_curve_comes_on_request(self):
        self.search(HEART)
        plot = self.widget.radii.plot.plotItem
        self.assertFalse(plot.items)
        self.widget.radii.button.click()
        settle(self.widget)
        radii, _, dependencies = np.transpose(ReductSearch.published().radius_curve(HEART))
        np.testing.assert_allclose(plot.items[0].getData(), [radii, dependencies])
        report_of(self.widget)
        self.assertEqual(self.widget.report_html.count("<img"), 3)
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.assertGreater(min(save_images(self.widget, folder)), 2000)
        self.search(Table("iris"))
        self.assertFalse(plot.items)

    def test_bad_input_names_its_cause_and_clears_the_outputs(self):
        iris = Table("iris")
        for data, cause in [
            (Table("housing"), "numeric"),
            (iris.transform(Domain(iris.domain.attributes)), "no target"),
            (iris.transform(Domain([], iris.domain.class_var)), "no features"),
            (iris[:0], "no rows"),
            (None, None),
        ]:
            self.search(iris)
            self.search(data)
            self.assertEqual(self.widget.Error.failed.is_shown(), cause is not None)
            self.assertIn(cause or "", str(self.widget.Error.failed))
            for name in "subsets", "features", "reduced_data", "regions":
                self.assertIsNone(self.output(name))
            self.assertFalse(cells(self.widget.table))

    def test_awkward_tables(self):
        iris = Table("iris")
        constant = Table.from_numpy(iris.domain, np.ones_like(iris.X), iris.Y)
        for data in iris[:1], iris[:50], constant, iris.to_sparse():
            for preset in "Recommended", "As published":
                self.search(data, preset, n_reducts=3)
                self.assertFalse(self.widget.Error.active)
                self.assertEqual(len(self.output("regions")), len(data))
                self.assertIn("Subsets", report_of(self.widget))

    def test_many_features_with_awkward_names(self):
        X = np.random.default_rng(0).random((30, 300))
        features = [ContinuousVariable(f"<b>基因&amp;{i}") for i in range(300)]
        domain = Domain(features, DiscreteVariable("<y>", ("<1", ">1")))
        self.search(Table.from_numpy(domain, X, X[:, 7] > 0.5))
        self.assertEqual(len(ticks(self.widget.grid.plot, "left")), MAX_GRID_FEATURES)
        listed, model = cells(self.widget.table)[0][-1], self.widget.table.model()
        self.assertIn("<b>基因&amp;", listed)
        self.assertEqual(rendered(model.index(0, 4).data(Qt.ToolTipRole)), listed)
        self.assertIn(listed, report_of(self.widget))

    def test_settings_wait_for_apply_when_asked_to(self):
        self.search(HEART)
        self.widget.controls.auto_apply.setChecked(False)
        self.widget.form.set_params({"n_reducts": 3})
        self.assertEqual(len(self.output("subsets")), 10)
        self.widget.apply.now()
        self.assertEqual(len(self.output("subsets")), 3)
