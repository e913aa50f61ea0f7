"""The controls of the rough-set search."""

from ...estimators.limits import MAX_MEMBERS
from ...learners import ReductSearch
from ..common.controls import Choice, Flag, Number, Params, seed_control
from ..common.form import ParameterForm

_AUTO = {"auto": "Automatic"}


def search_form(stored: Params) -> ParameterForm:
    """Return a form of the parameters of `ReductSearch`."""
    paper = ReductSearch.published()
    form = ParameterForm(stored, ReductSearch().params, paper.params)
    form.add_box(
        "Neighbourhood",
        Number(
            "radius",
            "Radius",
            0.0,
            1000.0,
            step=0.01,
            special=_AUTO,
            first=paper.radius,
            tip="Rows within this distance, after scaling, are neighbours. 0 gives classical "
            "rough sets. Automatic draws a radius from the data for each subset.",
        ),
        Choice(
            "metric",
            "Metric",
            {"euclidean": "Euclidean", "manhattan": "Manhattan", "chebyshev": "Chebyshev"},
            tip="The distance between rows. Different categories are never neighbours.",
        ),
        Choice(
            "scaling",
            "Scale by",
            {"range": "Range", "std": "Standard deviation"},
            tip="What each numeric feature is divided by.",
        ),
    )
    form.add_box(
        "Search",
        Number("n_reducts", "Subsets", 1, MAX_MEMBERS, tip="How many searches to run."),
        Number(
            "n_candidates",
            "Candidates",
            1,
            special=_AUTO,
            first=paper.n_candidates,
            tip="Each step adds one of this many best features, at random. 1 is the greedy search.",
        ),
        Choice(
            "measure",
            "Rank by",
            {**_AUTO, "dependency": "Dependency gained", "pairs": "Pairs of neighbours"},
            tip="What makes a feature good: the rows that it brings into the positive region, or "
            "how well it parts neighbours of different classes and keeps those of one class "
            "together. Automatic is the first when the radius is given.",
        ),
        Number(
            "max_features",
            "Most features",
            1,
            special={**_AUTO, None: "No limit"},
            first=10,
            tip="A search stops at this size, even if its dependency is below that of all "
            "features. Automatic draws a limit for each subset, so that they differ, unless the "
            "radius is given or redundant features are removed.",
        ),
        Number(
            "max_rows",
            "Most rows",
            2,
            step=500,
            special={**_AUTO, None: "All"},
            first=5000,
            tip="On a larger table, each subset is searched on its own sample of this many rows. "
            "Automatic takes all rows when the radius is given.",
        ),
        seed_control(),
        Flag(
            "minimal",
            "Remove redundant features",
            tip="End by removing each feature that the dependency does not need, which makes "
            "every subset a minimal reduct.",
        ),
    )
    return form
