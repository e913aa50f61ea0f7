"""What the status bar says about learners and models. Orange's own reads their names as HTML."""

from orangewidget.utils.signals import PartialSummary, summarize

from ...learners import EnsembleModel, FeatureSubsets, TreeModel
from ...learners.base import EstimatorLearner
from .text import as_html, counted


@summarize.register
def _summarize_learner(learner: EstimatorLearner) -> PartialSummary:
    return PartialSummary("🄻", as_html(learner.name))


@summarize.register
def _summarize_tree(model: TreeModel) -> PartialSummary:
    return PartialSummary("🄼", as_html(f"{model.name}: {counted(model.node_count(), 'node')}"))


@summarize.register
def _summarize_ensemble(model: EnsembleModel) -> PartialSummary:
    return PartialSummary("🄼", as_html(f"{model.name}: {counted(len(model.weights), 'tree')}"))


@summarize.register
def _summarize_subsets(subsets: FeatureSubsets) -> PartialSummary:
    origin = "with their search" if subsets.search else "picked by hand"
    details = (
        f"{counted(len(subsets), 'feature subset')} {origin}; {subsets.n_distinct:,} different"
    )
    return PartialSummary(len(subsets), details)
