"""Cross-validate our learners and their peers on the same folds."""

import argparse

import numpy as np
from joblib import Parallel, delayed
from Orange.classification import RandomForestLearner, SklLearner, SklTreeLearner, TreeLearner
from scipy.stats import wilcoxon
from sklearn.ensemble import ExtraTreesClassifier

from orangecontrib.rdt import learners

from .scoring import add_data_arguments, over_seeds, print_table, tables_from


class ExtraTreesLearner(SklLearner):
    __wraps__ = ExtraTreesClassifier

    def __init__(self, n_estimators=100, max_features=1, random_state=0, preprocessors=None):
        super().__init__(preprocessors=preprocessors)
        self.params = vars()


def _recommended(name):
    return lambda seed: getattr(learners, name)(random_state=seed)


def _published(name):
    return lambda seed: getattr(learners, name).published(random_state=seed)


LEARNERS = {
    "Random C4.5": _recommended("RandomC45EnsembleLearner"),
    "Random C4.5, published": _published("RandomC45EnsembleLearner"),
    "RDT": _recommended("RandomDecisionTreeLearner"),
    "RDT, published": _published("RandomDecisionTreeLearner"),
    "CART Voting": _recommended("CARTVotingLearner"),
    "CART Voting, published": _published("CARTVotingLearner"),
    "C4.5": lambda seed: learners.C45Learner(),
    "Random Forest": lambda seed: RandomForestLearner(n_estimators=100, random_state=seed),
    "Extra Trees": lambda seed: ExtraTreesLearner(random_state=seed),
    "scikit-learn CART": lambda seed: SklTreeLearner(random_state=seed),
    "Orange Tree": lambda seed: TreeLearner(),
}
PAIRS = [
    ("Random C4.5", "Random Forest"),
    ("RDT", "Extra Trees"),
    ("RDT", "Random Forest"),
    ("CART Voting", "scikit-learn CART"),
    ("CART Voting", "Random Forest"),
]


def compare(ours, theirs):
    """Return wins, ties and losses in accuracy, and the two-sided Wilcoxon p-value."""
    lead = np.round(ours - theirs, 6)
    p_value = wilcoxon(lead).pvalue if lead.any() else 1.0
    return f"{(lead > 0).sum()} / {(lead == 0).sum()} / {(lead < 0).sum()}", f"{p_value:.2g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_arguments(parser)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    tables = tables_from(args)

    runs = Parallel(args.jobs)(
        delayed(over_seeds)(LEARNERS[name], table, args.seeds)
        for table in tables.values()
        for name in args.learners
    )
    scores = np.reshape(runs, (len(tables), len(args.learners), 3))
    accuracy = dict(zip(args.learners, scores[:, :, 0].T, strict=True))

    by_set = zip(tables, scores[:, :, 0], strict=True)
    print_table(["Set", *args.learners], [[n, *(f"{a:.2f}" for a in row)] for n, row in by_set])
    means = zip(args.learners, scores.mean(axis=0), strict=True)
    print_table(
        [f"Mean of {len(tables)} sets", "Accuracy", "AUC", "Log loss"],
        [[name, f"{a:.2f}", f"{auc:.4f}", f"{loss:.3f}"] for name, (a, auc, loss) in means],
    )
    print_table(
        ["Ours", "Peer", "Wins / ties / losses", "Wilcoxon p"],
        [[a, b, *compare(accuracy[a], accuracy[b])] for a, b in PAIRS if {a, b} <= accuracy.keys()],
    )


if __name__ == "__main__":
    main()
