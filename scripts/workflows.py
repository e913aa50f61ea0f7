"""Write the example workflows: ``python -m scripts.workflows``.

A widget with no stored parameters follows the recommended ones. Published ones are stored, so run
this again after changing a ``published()``.
"""

from pathlib import Path
from typing import Any

import numpy as np
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.utils.filedialogs import RecentPath
from Orange.widgets.visualize.owscatterplot import OWScatterPlot
from orangecanvas.scheme import SchemeNode
from orangewidget.settings import Context

from orangecontrib.rdt import workflows
from orangecontrib.rdt.learners import (
    RandomC45EnsembleLearner,
    RandomDecisionTreeLearner,
    ReductSearch,
)
from orangecontrib.rdt.widgets.owcartvoting import OWCARTVoting

from .workflow_builder import Workflow

DATA_SETS = ("iris", "zoo", "heart_disease", "titanic", "brown-selected")


def stored(params: dict[str, Any], **changes: Any) -> dict[str, Any]:
    """Return the parameters that a widget keeps in its settings."""
    given = ("n_jobs", "preprocessors", "subsets")
    return {name: value for name, value in params.items() if name not in given} | changes


RANDOM_C45 = stored(RandomC45EnsembleLearner.published().params)
RANDOM_TREES = stored(RandomDecisionTreeLearner.published().params)
SEARCH = stored(ReductSearch.published().params)
VOTE = stored(OWCARTVoting.presets()[1])


def add_file(flow: Workflow, row: float, name: str) -> SchemeNode:
    names = sorted(DATA_SETS, key=lambda other: other != name)
    paths = [RecentPath("", "sample-datasets", f"{each}.tab") for each in names]
    return flow.add("data.owfile", 0, row, recent_paths=paths, source=0)


def add_test(
    flow: Workflow,
    place: tuple[float, float],
    data: SchemeNode,
    *learners: SchemeNode,
    folds: int = 10,
) -> SchemeNode:
    """Add Test and Score, set to cross-validate."""
    settings = {
        "resampling": 0,
        "n_folds": OWTestAndScore.NFolds.index(folds),
        "cv_stratified": True,
    }
    test = flow.add("evaluate.owtestandscore", *place, **settings)
    flow.link(data, data.output_channels()[0].name, test, to="Data")
    for learner in learners:
        flow.link(learner, "Learner", test)
    return test


def add_sampler(flow: Workflow, column: float, row: float, **size: Any) -> SchemeNode:
    fixed = {"use_seed": True, "replacement": False, "stratify": True}
    return flow.add("data.owdatasampler", column, row, **fixed, **size)


def add_viewer(flow: Workflow, column: float, row: float, title: str = "") -> SchemeNode:
    return flow.add("visualize.owtreeviewer", column, row, title, max_tree_depth=3)


def tour() -> Workflow:
    flow = Workflow(
        "A tour",
        "Three ways to build an ensemble of trees, compared in Test and Score.",
        """
        One tree is unstable: a few other rows give another tree. Many *different* trees that vote
        are steadier. Each method here makes its trees differ in its own way.

        - **Random C4.5 Ensemble** picks among the best few tests.
        - **Random Decision Tree** picks tests blindly.
        - **CART Voting** gives each tree its own features, found by **Rough-Set Reduct**.

        Double-click a widget to open it.

        1. Open **Test and Score** and compare the accuracies (CA).
        2. Open a **Tree Viewer** and the learner that feeds it. Step through the members under
           *Tree Output*.
        3. Switch a learner to *As published* and watch its score.
        4. Choose another data set in **File**.

        The first run on a computer compiles, which may take a minute. More lessons are under
        *Help > Example Workflows*.
        """,
    )
    file = add_file(flow, 0, "heart_disease")
    reduct = flow.add("owreduct", 0.9, 4.8)
    learners = [
        flow.add("owrandomc45ensemble", 2.1, 1.3),
        flow.add("owrandomdecisiontree", 2.1, 2.7),
        flow.add("owcartvoting", 2.1, 4.1),
    ]
    flow.link(file, "Data", *learners, reduct)
    flow.link(reduct, "Feature Subsets", learners[2])
    titles = ("Tree Viewer: C4.5", "Tree Viewer: random", "Tree Viewer: CART")
    for learner, title, row in zip(learners, titles, (1.9, 3.3, 4.7), strict=True):
        flow.link(learner, "Tree", add_viewer(flow, 3.7, row, title))
    add_test(flow, (3.7, 0), file, *learners)
    return flow


def single_trees() -> Workflow:
    flow = Workflow(
        "One tree, as text and rules",
        "C4.5 beside CART: their tests, their pruning and their rules.",
        """
        C4.5 and CART are the two classic trees, and the baselines for every ensemble.

        1. Open **C4.5 Tree**. It prints the tree as Weka's J48 does. A leaf such as (20.0/3.0)
           holds 20 rows, 3 of another class. Fractions are rows that a missing value divided.
        2. Uncheck *Prune*. The tree grows. Does it do better in **Test and Score**?
        3. Open **CART**. Its tests always have two branches; C4.5 gives a categorical feature a
           branch for each value.
        4. Set CART's *Pruning* to *Cross-validated*, then add the one-standard-error rule. Watch
           the number of leaves and the score.
        5. Open **Rules**: a row for each leaf. Sort by coverage. Which rules would you trust?
        """,
    )
    file = add_file(flow, 2, "heart_disease")
    c45, cart = flow.add("owc45tree", 1.7, 0.8), flow.add("owcart", 1.7, 3.4)
    flow.link(file, "Data", c45, cart)
    flow.link(c45, "Rules", flow.add("data.owtable", 3.6, 0, "Rules"), to="Data")
    flow.link(c45, "Model", add_viewer(flow, 3.6, 1, "Tree Viewer: C4.5"), to="Tree")
    flow.link(cart, "Model", add_viewer(flow, 3.6, 3.6, "Tree Viewer: CART"), to="Tree")
    add_test(flow, (3.6, 2.2), file, c45, cart)
    return flow


def random_c45() -> Workflow:
    flow = Workflow(
        "Randomising C4.5",
        "Chen and Hong's claim: varying the upper levels of C4.5 is enough for a useful vote.",
        """
        **The claim** (Chen and Hong): the upper levels decide most of a tree's shape. So let
        those nodes take one of their best three tests at random, and have the trees vote with
        the standard one.

        1. In **Test and Score**, compare **C4.5 Tree** with **As published** and **Recommended**.
        2. Open **Ensemble Explorer**, which scores the members on rows they have not seen. Sort
           by *Root*: all trees learnt from the same rows, yet they start differently.
        3. Set *Split depth* to 0 in **As published**. Every member is now the standard tree, and
           the vote is exactly as accurate as C4.5.
        4. Raise it a level at a time. The Explorer's kappa-error diagram shows how much pairs of
           trees agree. What does disagreement cost each tree, and what does the vote gain?
        """,
    )
    file = add_file(flow, 1.9, "heart_disease")
    learners = [
        flow.add("owc45tree", 2, 0),
        flow.add("owrandomc45ensemble", 2, 1, "Recommended"),
        flow.add("owrandomc45ensemble", 2, 2.8, "As published", params=RANDOM_C45),
    ]
    add_test(flow, (3.7, 1.9), file, *learners)
    sampler = add_sampler(flow, 0.7, 4.2, sampling_type=0, sampleSizePercentage=70)
    explorer = flow.add("owensembleexplorer", 2.9, 4.2)
    flow.link(file, "Data", sampler)
    flow.link(sampler, "Data Sample", learners[2], to="Data")
    flow.link(sampler, "Remaining Data", explorer, to="Test Data")
    flow.link(learners[2], "Model", explorer, to="Ensemble")
    flow.link(explorer, "Tree", add_viewer(flow, 3.9, 4.2))
    return flow


def random_trees() -> Workflow:
    flow = Workflow(
        "Trees that score no split",
        "Liu and Ji's claim: about ten blindly grown trees are enough.",
        """
        **The claim** (Liu and Ji, after Fan and others): a tree need not search for good tests.
        Draw them at random and let the data fill in the counts. Results rise steeply up to about
        ten trees, and then level off.

        1. In **Test and Score**, compare **One random tree**, **Ten random trees** and **C4.5
           Tree**, which scores every test.
        2. Open **Parameter Fitter**. It cross-validates from 1 to 50 trees. Where do the CV bars
           stop rising?
        3. Open **Ten random trees**. With k features, N trees test a given one with probability
           at least p(k, N). Set *Size* to *From confidence*. How many trees does 0.95 need?
        4. Open **Tree Viewer** and change the seed. The root can be any feature, useful or not.
        5. Choose iris in **File**. Half of four features makes shallow trees. Compare
           *Recommended*, which may cut a number again.
        """,
    )
    file = add_file(flow, 2.5, "heart_disease")
    one = RANDOM_TREES | {"n_estimators": 1}
    learners = [
        flow.add("owc45tree", 1.8, 0),
        flow.add("owrandomdecisiontree", 1.8, 1, "One random tree", params=one),
        flow.add("owrandomdecisiontree", 1.8, 2.8, "Ten random trees", params=RANDOM_TREES),
    ]
    add_test(flow, (3.6, 1.5), file, *learners)
    steps = {"type": 1, "manual_steps": "1, 2, 3, 5, 10, 20, 50", "auto_commit": True}
    fitter = flow.add("evaluate.owparameterfitter", 3.6, 5, **steps)
    flow.link(file, "Data", learners[2], fitter)
    flow.link(learners[2], "Learner", fitter)
    flow.link(learners[2], "Tree", add_viewer(flow, 3.6, 3))
    return flow


def reduct_vote() -> Workflow:
    flow = Workflow(
        "A vote of reducts",
        "Ma's claim: CART trees on several reducts beat CART on all features or on one reduct.",
        """
        A *reduct* is a subset of features that tells the classes apart as well as all of them do.
        A table usually has many.

        **The claim** (Ma): one CART tree on each of ten reducts, voting, beats both CART on all
        features and CART on the single greedy reduct.

        1. Open **Greedy reduct** and look at its steps. Each adds the feature that raises the
           *dependency* most: the share of rows whose neighbours all have their class.
        2. Open **Ten reducts**. Each step now takes one of the best three, so the subsets
           differ. Which features are in all of them?
        3. Test the claim in **Test and Score**. The paper searched all rows first; here the
           search is repeated inside each fold.
        4. In **Ensemble Explorer**, see each tree's subset and the weight of its vote.
        5. Try a few seeds in **Ten reducts**. Are the differences larger than what the seed
           changes? Then choose brown-selected in **File**.
        """,
    )
    file = add_file(flow, 2.2, "heart_disease")
    greedy = SEARCH | {"n_reducts": 1, "n_candidates": 1}
    learners = [flow.add("owcart", 2.3, 0)]
    for search_row, row, search, params, title in (
        (1.1, 1.1, "Greedy reduct", greedy, "CART on one reduct"),
        (4.2, 3.3, "Ten reducts", SEARCH, "CART Voting"),
    ):
        reduct = flow.add("owreduct", 1.1, search_row, search, params=params)
        learners.append(flow.add("owcartvoting", 2.3, row, title, params=VOTE))
        flow.link(file, "Data", reduct)
        flow.link(reduct, "Feature Subsets", learners[-1])
    flow.link(file, "Data", learners[-1])
    add_test(flow, (3.7, 2.2), file, *learners)
    flow.link(learners[-1], "Model", flow.add("owensembleexplorer", 3.7, 4.2), to="Ensemble")
    return flow


def wide_data() -> Workflow:
    flow = Workflow(
        "Reducts on wide data",
        "A handful of 79 measurements tells yeast genes apart, and many different handfuls do.",
        """
        Each row of brown-selected is a yeast gene, measured under 79 conditions. The class is the
        gene's function.

        1. Open **Rough-Set Reduct**. A handful of features is enough for a dependency of 1, and
           many different handfuls will do. So the features of one reduct are not *the* important
           ones.
        2. Raise the *Radius*. More rows become neighbours, and it takes more features to tell
           them apart.
        3. Open **Reduced Data**: only the features that some subset uses.
        4. In **Test and Score**, compare the vote of small trees with **CART** on all features.

        **Do not cross-validate Reduced Data.** Its columns were chosen with every row in view.
        Link *Feature Subsets* to CART Voting, as here, and the search is repeated in each fold.
        The next lesson shows the difference.
        """,
    )
    file = add_file(flow, 1.4, "brown-selected")
    reduct = flow.add("owreduct", 1.1, 2.8, params=SEARCH | {"n_reducts": 30, "n_candidates": 10})
    vote = flow.add("owcartvoting", 2.3, 2.4, params=VOTE)
    flow.link(file, "Data", reduct)
    flow.link(reduct, "Feature Subsets", vote)
    flow.link(reduct, "Reduced Data", flow.add("data.owtable", 2.3, 3.9, "Reduced Data"), to="Data")
    add_test(flow, (3.7, 1.4), file, flow.add("owcart", 2.3, 0.3), vote)
    return flow


def leak() -> Workflow:
    flow = Workflow(
        "Honest and leaky scores",
        "Choosing features before cross-validation finds skill in shuffled classes.",
        """
        **Randomize** shuffles the classes of 40 genes, so there is nothing to learn. No method
        can really beat **Constant**, whose AUC of 0.5 is that of guessing.

        1. Open **Rough-Set Reduct**. Among 79 features it still finds subsets that tell these
           rows apart perfectly, by chance.
        2. Open **Test and Score**. **Leaky** uses those subsets as they are. They were chosen
           with the test rows in view, and its AUC is above that of **Honest**, which repeats the
           search on each fold's training rows. The warning on Leaky says so.
        3. Forty rows give noisy scores. In Randomize, uncheck *Replicable shuffling* and
           automatic applying. Press *Apply* ten times, and average both scores.
        4. Take more rows in **Data Sampler**. The leak is worst with few rows and many features.

        Whatever looks at the classes belongs inside the folds. CART Voting does that by default.
        """,
    )
    file = add_file(flow, 0, "brown-selected")
    sampler = add_sampler(flow, 1, 0, sampling_type=1, sampleSizeNumber=40)
    only_classes = {"shuffle_class": True, "shuffle_attrs": False, "shuffle_metas": False}
    shuffle = flow.add(
        "data.owrandomize", 2, 0, **only_classes, scope_prop=100, random_seed=True, auto_apply=True
    )
    reduct = flow.add("owreduct", 1, 2.2, params=SEARCH | {"radius": 0.05, "n_reducts": 20})
    vote = VOTE | {"weighting": "equal"}
    learners = [
        flow.add("owcartvoting", 2.4, 1.7, "Honest", params=vote),
        flow.add("owcartvoting", 2.4, 2.9, "Leaky", params=vote | {"repeat_search": False}),
    ]
    flow.link(file, "Data", sampler)
    flow.link(sampler, "Data Sample", shuffle, to="Data")
    flow.link(shuffle, "Data", reduct)
    flow.link(reduct, "Feature Subsets", *learners)
    constant = flow.add("model.owconstant", 2.4, 4.1)
    add_test(flow, (3.8, 2.2), shuffle, *learners, constant, folds=5)
    return flow


def boundary() -> Workflow:
    flow = Workflow(
        "Decision boundaries",
        "What an ensemble does to the boundary between painted points.",
        """
        **Paint Data** holds a disc inside a ring. **Grid** covers the plane with points that have
        no class, and each plot colours them as one model predicts.

        1. Open the three plots side by side. Each test of a tree cuts along one axis, so
           **CART** draws the disc as a few boxes.
        2. **Random C4.5 Ensemble** has only two features to choose from, so its trees are much
           alike and its boundary is boxy too.
        3. **Random Decision Tree** cuts anywhere. Each of its trees is made of boxes, but their
           average is rounder. Set it to 1 tree, then 10, then 100.
        4. Paint a few points of the wrong colour inside the disc. How much of the plane does
           each model give them?
        5. Clear the painting and paint a diagonal boundary. Which model follows it best?
        """,
    )
    random = np.random.default_rng(0)
    points = random.uniform(0.02, 0.98, (220, 2))
    outside = np.hypot(*(points - 0.5).T) + random.normal(0, 0.02, len(points)) > 0.33
    axes = {"attr1": "x", "attr2": "y", "hasAttr2": True, "autocommit": True}
    rows = np.column_stack([points.round(3), outside]).tolist()
    paint = flow.add("data.owpaintdata", 0, 1, data=rows, labels=["disc", "ring"], **axes)
    ticks = np.linspace(0, 1, 41).round(3).tolist()
    rows = [[x, y, 0] for x in ticks for y in ticks]
    grid = flow.add("data.owpaintdata", 0, 4.4, "Grid", data=rows, labels=["grid"], **axes)
    for row, module in enumerate(("owcart", "owrandomc45ensemble", "owrandomdecisiontree")):
        learner = flow.add(module, 1.3, 1.2 * row)
        name = learner.title
        predictions = flow.add(
            "evaluate.owpredictions", 2.6, 1.3 * row + 0.6, f"Predictions {row + 1}"
        )
        plot = flow.add(
            "visualize.owscatterplot",
            3.7,
            1.3 * row + 0.6,
            f"Plot: {name}",
            context_settings=[coloured_by(name)],
            graph={"point_width": 12, "alpha_value": 255, "jitter_size": 0, "class_density": False},
        )
        flow.link(paint, "Data", learner)
        flow.link(grid, "Data", predictions)
        flow.link(learner, "Model", predictions, to="Predictors")
        flow.link(predictions, "Predictions", plot, to="Data")
    return flow


def coloured_by(name: str) -> Context:
    """Return Scatter Plot's memory of a plot of x and y, coloured by a categorical meta."""
    categorical, numeric = 1, 2  # Orange's codes; a stored variable has 100 added
    values = {
        "attr_x": ("x", 100 + numeric),
        "attr_y": ("y", 100 + numeric),
        "attr_color": (name, 100 + categorical),
        "__version__": OWScatterPlot.settings_version,
    }
    return Context(
        attributes={"x": numeric, "y": numeric}, metas={name: categorical}, values=values
    )


LESSONS = {
    workflows.TOUR.name: tour,
    "820-one-tree.ows": single_trees,
    "830-random-c45.ows": random_c45,
    "840-random-decision-trees.ows": random_trees,
    "850-reduct-vote.ows": reduct_vote,
    "860-wide-data.ows": wide_data,
    "870-honest-and-leaky.ows": leak,
    "880-decision-boundaries.ows": boundary,
}

if __name__ == "__main__":
    for file_name, build in LESSONS.items():
        build().save(Path(workflows.__file__).parent / file_name)
