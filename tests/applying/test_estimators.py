import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from fedmine import FedmineError
from fedmine.sklearn import ItemsetFeatures, RuleClassifier

pytestmark = pytest.mark.filterwarnings("ignore::fedmine.DataWarning")

FLAGS = np.array([[row % 2, row // 2 % 2, row % 3 == 0] for row in range(120)], bool)
# Two classes that differ only in case, and that no single column tells apart.
Y = np.where(FLAGS[:, 0] & FLAGS[:, 1], "a", "A")
CELLS = {
    "town": np.where(FLAGS[:, 0], "Ayr", None).tolist(),
    "size": np.where(FLAGS[:, 1], np.arange(120) + 0.5, 0),
}
FORMS = {
    "pandas": pd.DataFrame(CELLS, index=range(500, 380, -1)),
    "polars": pl.DataFrame(CELLS),
    "baskets": [[item for item, held in zip("xyz", row, strict=True) if held] for row in FLAGS],
    "sparse": sparse.csr_array(FLAGS),
    "flags": FLAGS,
}


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("kind", [ItemsetFeatures, RuleClassifier])
def test_the_estimator_checks_pass(kind):
    checks = check_estimator(kind(), on_skip=None)
    assert sum(check["status"] == "passed" for check in checks) > 40


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_learnt_and_survives_pickling(form):
    X = FORMS[form]
    model = pickle.loads(pickle.dumps(RuleClassifier(min_count=3).fit(X, Y)))
    assert model.predict(X).tolist() == model.explain(X)["prediction"].to_list() == Y.tolist()
    assert model.predict_proba(X)[3].tolist() == [0, 1]
    assert not model.result_.datasets
    features = pickle.loads(pickle.dumps(ItemsetFeatures().fit(X)))
    assert (
        features.transform(X).sum(axis=0).tolist() == features.result_.itemsets["count"].to_list()
    )


def test_a_search_over_job_options_in_a_pipeline():
    pipeline = make_pipeline(ItemsetFeatures(exclude="z"), LogisticRegression())
    search = GridSearchCV(
        pipeline, {"itemsetfeatures__min_count": [20, 5]}, cv=2, scoring="neg_log_loss"
    )
    best = search.fit(FORMS["baskets"], Y).best_estimator_
    assert sorted(best[0].get_feature_names_out()) == ["x", "x & y", "y"]
    assert best[0].result_.min_count == 5 and best.score(FORMS["baskets"], Y) == 1


def test_options_reach_the_job():
    model = clone(RuleClassifier(bins={"size": [0.25]}, include="size=*", min_confidence=0.4))
    items = model.fit(FORMS["polars"], Y).result_.outcome.items["name"]
    assert {*items} == {"[class]=#0", "[class]=#1", "size=[0.25,inf)", "size=(-inf,0.25)"}
    private = RuleClassifier(epsilon=3).fit(pl.concat([FORMS["polars"]] * 20), np.tile(Y, 20))
    assert private.result_.epsilon == 3 and not private.result_.job.bins
    for options, text in [({"min_suport": 1}, "min_support"), ({"id": "town"}, "has no id")]:
        with pytest.raises(FedmineError, match=text):
            RuleClassifier(**options).fit(FORMS["polars"], Y)
