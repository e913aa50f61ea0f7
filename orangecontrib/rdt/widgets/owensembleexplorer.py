"""The Ensemble Explorer widget."""

from collections.abc import Callable
from functools import partial

from AnyQt.QtCore import QSignalBlocker, Qt
from AnyQt.QtWidgets import QSplitter, QVBoxLayout, QWidget
from Orange.base import RandomForestModel, TreeModel
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..core.progress import no_progress
from ..learners import RandomDecisionTreeLearner
from ..learners.exploring.scores import NUMERIC_SCORES, SCORES
from .common.background import BackgroundWidget
from .common.plots import Page, Pages
from .common.text import counted, plain_label, report_data, report_items
from .common.trees import MeasuredTree, TreeSender, TreeText, measure_with_rules, send_rules
from .explorer.findings import Findings, examine
from .explorer.members import MemberTable
from .explorer.pages import DiversityPage, ScorePage
from .explorer.reasons import ImportancePage, explain_row
from .explorer.row import RowPage
from .explorer.story import tell_row

_NO_MEMBER = -1
#: Shapley values of up to so many rows times nodes, and so many cells, are sent unasked.
MAX_UNASKED_VISITS, MAX_UNASKED_CELLS = 30_000_000, 1_000_000


class OWEnsembleExplorer(BackgroundWidget):
    """Shows the members of an ensemble, and how they vote."""

    name = "Ensemble Explorer"
    description = "See the trees of an ensemble, how much they differ, and how they vote."
    icon = "icons/EnsembleExplorer.svg"
    priority = 70
    keywords = "ensemble explorer, forest, votes, margin, diversity, kappa, auc, shap, importance"
    graph_name = "pages.graph"
    want_control_area = False

    class Inputs:
        model = Input("Ensemble", RandomForestModel)
        test_data = Input("Test Data", Table)

    class Outputs:
        tree = Output("Tree", TreeModel)  # dynamic, for inputs that take only our own trees
        votes = Output("Data with Votes", Table, default=True, dynamic=False)
        rules = Output("Rules", Table, dynamic=False)
        members = Output("Members", Table, dynamic=False)
        shapley = Output("Shapley Values", Table, dynamic=False)

    class Warning(OWWidget.Warning):
        seen_rows = Msg("{:,} of the {:,} test rows are training rows: scores are optimistic.")

    class Information(BackgroundWidget.Information):
        training_data = Msg(
            "Scores are on the training data, so they are optimistic.\n"
            "Connect Test Data, such as the Remaining Data of a Data Sampler."
        )

    #: Both are indices. Where the input has no such member or row, the last one is shown.
    member: int = Setting(0, schema_only=True)
    row: int = Setting(0, schema_only=True)
    page: int = Setting(0, schema_only=True)
    score: str = Setting("accuracy", schema_only=True)
    numeric_score: str = Setting("r2", schema_only=True)

    @classmethod
    def warm_up(cls, data: Table) -> None:
        model = RandomDecisionTreeLearner(n_estimators=2)(data)
        ensemble = examine(model, data, "", no_progress).ensemble
        ensemble.importances()
        ensemble.shap_values(data[:1])
        tell_row(model, data, 0, 0, no_progress)

    def __init__(self) -> None:
        super().__init__()
        self.model: RandomForestModel | None = None
        self.test_data: Table | None = None
        self.findings: Findings | None = None

        self.summary = plain_label()
        self.table = MemberTable()
        self.table.picked.connect(self._pick)
        self.tree_sender = TreeSender(self, self.Outputs.tree)
        left = QWidget()
        layout = QVBoxLayout(left)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in self.summary, self.table, self.table.note, self.tree_sender:
            layout.addWidget(part)

        self.scores, self.diversity = ScorePage(self.score), DiversityPage()
        self.scores.combo.activated.connect(self._pick_score)
        self.scores.zoom.clicked.connect(self._draw_scores)
        self.one_row = RowPage()
        self.tree_text = TreeText(self, "Select a tree to read it.")
        self.tree_page = Page("Tree", None, self.tree_text)
        self.importance = ImportancePage()
        self.importance.button.clicked.connect(self._send_shapley_values)
        pages = [self.scores, self.diversity, self.one_row, self.tree_page, self.importance]
        self.pages = Pages(pages, self.page)
        self.pages.currentChanged.connect(partial(setattr, self, "page"))
        for page in self.scores, self.one_row:
            # Selecting redraws the plot, which must not happen within its own mouse event.
            page.picked.connect(self._select, Qt.QueuedConnection)
        self.one_row.spin.valueChanged.connect(self._pick_row)
        self.one_row.disputed_button.clicked.connect(self._go_to_disputed_row)

        self.splitter = QSplitter(Qt.Horizontal, childrenCollapsible=False)
        self.splitter.addWidget(left)
        self.splitter.addWidget(self.pages)
        self.splitter.setStretchFactor(1, 1)
        self.mainArea.layout().addWidget(self.splitter)
        self.resize(1100, 600)
        self._show_findings(None)

    @Inputs.model
    def set_model(self, model: RandomForestModel | None) -> None:
        self.model = model

    @Inputs.test_data
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data

    def handleNewSignals(self) -> None:
        self.cancel()
        self.Error.failed.clear()
        if self.model is None:
            self._set_findings(None)
            return
        self._show_findings(None)
        is_numeric = self.model.domain.has_continuous_class
        offered = (NUMERIC_SCORES, self.numeric_score) if is_numeric else (SCORES, self.score)
        self.scores.offer(*offered)
        self._examine(self._set_findings)

    def _examine(self, on_done: Callable[[Findings], None]) -> None:
        work = partial(examine, self.model, self.test_data, self.scores.combo.currentData())
        self.start(work, on_done, self._fail)

    def _pick_score(self, index: int) -> None:
        self.scores.combo.setCurrentIndex(index)
        name = self.scores.combo.currentData()
        setattr(self, "score" if name in SCORES else "numeric_score", name)
        if self.model is not None:
            self.Error.failed.clear()
            self._examine(self._set_scores if self.findings else self._set_findings)

    def _fail(self, error: BaseException) -> None:
        self.show_failure(error)
        self._set_findings(None)

    def _set_findings(self, findings: Findings | None) -> None:
        self.cancel("row", "reasons", "importance", "shapley")
        self._set_scores(findings)
        self.Outputs.shapley.send(None)
        if findings is None:
            return
        ensemble, data = findings.ensemble, findings.data
        draw = partial(self.importance.draw, ensemble)
        self.start(lambda _: ensemble.importances(), draw, lane="importance", holds_outputs=False)
        if data is not None:
            domain = findings.model.domain
            n_cells = (
                len(data) * len(domain.attributes) * len(getattr(domain.class_var, "values", [0]))
            )
            if len(data) * ensemble.n_nodes > MAX_UNASKED_VISITS or n_cells > MAX_UNASKED_CELLS:
                self.importance.button.show()
            else:
                self._send_shapley_values()

    def _send_shapley_values(self, *_: object) -> None:
        self.importance.button.hide()
        if self.findings is not None:
            work = partial(self.findings.ensemble.shapley_table, self.findings.data)
            self.start(work, self.Outputs.shapley.send, lane="shapley", holds_outputs=False)

    def _set_scores(self, findings: Findings | None) -> None:
        self._show_findings(findings)
        self.Outputs.votes.send(findings.data if findings else None)
        self.Outputs.members.send(findings.table if findings else None)
        self._prepare_tree()

    @property
    def shown_member(self) -> int:
        """The index of the selected member; -1 if there is none."""
        return min(self.member, len(self.findings.members) - 1) if self.findings else _NO_MEMBER

    def _show_findings(self, findings: Findings | None) -> None:
        self.findings = findings
        if findings is None:
            self.importance.clear()
            self.importance.button.hide()
        members, votes = (findings.members, findings.poll) if findings else ([], None)
        scores = votes.scores if votes else None
        self.table.set_members(members, scores, self.shown_member)
        if members:
            self._fit_table()

        n_rows, n_seen = (len(votes.labels), findings.n_seen) if findings and votes else (0, 0)
        self.Information.training_data(shown=bool(scores) and self.test_data is None)
        is_leaky = bool(scores and n_seen) and self.test_data is not None
        self.Warning.seen_rows(n_seen, n_rows, shown=is_leaky)
        summary = f"Scores are on {self._source()}." if scores else self._source()
        if findings:
            summary = f"{findings.model.name}: {counted(len(members), 'tree')}. {summary}"
        self.summary.setText(summary)

        spin = self.one_row.spin
        with QSignalBlocker(spin):
            spin.setMaximum(max(1, n_rows))
            spin.setSuffix(f" of {n_rows:,}" if n_rows else "")
            spin.setValue(self.row + 1)
        for control in spin, self.one_row.disputed_button:
            control.setEnabled(bool(n_rows))
        self.one_row.clear("" if n_rows else self._source())
        self._show_member()
        self._explain_row()

    def _fit_table(self) -> None:
        """Give the table the width of its columns, and the plots the rest."""
        total = sum(self.splitter.sizes()) if self.isVisible() else self.width()
        width = min(self.table.sizeHint().width(), total * 9 // 20)
        self.splitter.setSizes([width, total - width])

    def _source(self) -> str:
        """Name the rows that were scored, or say why there are none."""
        findings = self.findings
        if findings is None:
            return "" if self.model else "Connect the model of an ensemble."
        if findings.poll is None:
            return "This model carries no rows. Connect Test Data to score it."
        if findings.poll.scores is None:
            return "No row has a known target, so nothing can be scored."
        n_rows = findings.poll.scores.n_rows
        if findings.n_seen == len(findings.poll.labels):
            return f"the training data ({counted(n_rows, 'row')}, optimistic)"
        return counted(n_rows, "test row") + " (some seen in training)" * bool(findings.n_seen)

    def _select(self, member: int) -> None:
        if self.findings and member < len(self.findings.members):
            self.table.select([member])

    def _pick(self, rows: list[int]) -> None:
        self.member = rows[0] if rows else _NO_MEMBER
        self._show_member()
        self._prepare_tree()

    def _draw_scores(self, *_: object) -> None:
        scores = self.findings.poll.scores if self.findings and self.findings.poll else None
        for page in self.scores, self.diversity:
            page.draw(scores, self.shown_member, self._source())

    def _show_member(self) -> None:
        member = self.shown_member
        self.table.show_note(member)
        self._draw_scores()
        self.tree_text.set_tree(None)
        self.tree_page.caption.setText(f"Tree {member + 1}" if member >= 0 else "")
        self._follow_row()

    def _prepare_tree(self) -> None:
        if self.findings is None or self.shown_member < 0:
            self.cancel("tree")
            self._set_tree((None, None))
        else:
            tree = partial(self.findings.ensemble.tree, self.shown_member)
            self.start(
                lambda report: measure_with_rules(tree(), report), self._set_tree, lane="tree"
            )
        self.cancel("rules")

    def _set_tree(self, prepared: tuple[MeasuredTree | None, Table | None]) -> None:
        tree, rules = prepared
        # The viewers raise on a tree without rows, such as that of a Random Forest from a script.
        self.tree_sender.send(tree if tree and len(tree.model.instances) else None)
        send_rules(self, tree, rules)
        self.tree_text.set_tree(tree)

    def _pick_row(self, number: int) -> None:
        self.row = number - 1
        self._follow_row()
        self._explain_row()

    def _go_to_disputed_row(self) -> None:
        if self.findings and self.findings.poll:
            self.one_row.spin.setValue(self.findings.poll.most_disputed + 1)

    def _follow_row(self) -> None:
        if self.findings is None or self.findings.poll is None:
            return
        model, data = self.findings.model, self.findings.data
        work = partial(tell_row, model, data, self.one_row.spin.value() - 1, self.shown_member)
        self.start(work, partial(self.one_row.draw, self.findings), lane="row", holds_outputs=False)

    def _explain_row(self) -> None:
        findings, index = self.findings, self.one_row.spin.value() - 1
        if findings is None or findings.poll is None or findings.data is None:
            return
        self.one_row.clear_reasons("Shapley values: …")
        row, prediction = findings.data[index : index + 1], findings.poll.predictions[index]
        work = partial(explain_row, findings.ensemble, row, prediction)
        draw = partial(self.one_row.draw_reasons, findings)
        self.start(work, draw, lane="reasons", holds_outputs=False)

    def send_report(self) -> None:
        if self.findings is None:
            return
        report_items(self, "", [("Ensemble", self.summary.text())])
        report_data(self, "Test data", self.test_data)
        for page in self.scores, self.diversity, self.importance, self.one_row:
            page.report(self)
        self.table.report(self, "Members")
        self.tree_text.report(self.tree_page.caption.text())
