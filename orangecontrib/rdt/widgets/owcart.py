"""The CART widget."""

from ..learners import CARTLearner
from .common.controls import Number, seed_control
from .common.form import ParameterForm
from .common.learner import TreeWidget
from .common.options import cost_complexity_controls, cross_validates, one_se_control
from .common.trees import MeasuredTree


class OWCART(TreeWidget):
    name = "CART"
    description = "A binary decision tree by the Gini index, with cost-complexity pruning."
    icon = "icons/CART.svg"
    priority = 60
    keywords = "cart, decision tree, gini, cost-complexity, pruning, rules"

    LEARNER = CARTLearner

    def add_controls(self, form: ParameterForm) -> None:
        form.add_box("Tree", *cost_complexity_controls())
        form.add_box(
            "Cross-Validated Pruning",
            Number("n_folds", "Folds", 2, 100, applies=cross_validates),
            one_se_control(),
            seed_control(applies=cross_validates),
        )

    def show_tree(self, tree: MeasuredTree | None) -> None:
        super().show_tree(tree)
        if tree is not None and tree.model.estimator.ccp_alpha == "cv":
            alpha = tree.model.estimator.ccp_alpha_
            self.tree_text.size_label.setText(f"{tree}; chosen cost of a leaf {alpha:.3g}")
