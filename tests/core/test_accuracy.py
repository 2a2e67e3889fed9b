import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn import metrics

from neural_landcover.core.assessment import NODATA, UNCLASSIFIED, Accuracy, Confusion
from neural_landcover.core.labels import Legend

LEGEND = Legend((1, 2, 3, 4), tuple("abcd"), ("#000000",) * 4)
CLASSES = st.integers(0, 3)


@pytest.mark.filterwarnings("ignore:y_pred contains")
@given(st.lists(st.tuples(CLASSES, CLASSES), max_size=60))
def test_metrics_match_scikit_learn(pairs):
    mapped, truth = np.array([(0, 0), (1, 1), *pairs]).T
    confusion, labels = Confusion.count(mapped, truth, 4), list(range(4))
    assert (metrics.confusion_matrix(truth, mapped, labels=labels) == confusion.matrix.T).all()
    assert confusion.overall == pytest.approx(metrics.accuracy_score(truth, mapped))
    assert confusion.kappa == pytest.approx(metrics.cohen_kappa_score(truth, mapped))
    assert confusion.macro_f1 == pytest.approx(metrics.f1_score(truth, mapped, average="macro"))
    expected = metrics.precision_recall_fscore_support(
        truth, mapped, labels=labels, zero_division=0
    )
    found = np.nan_to_num([confusion.users, confusion.producers, confusion.f1])
    np.testing.assert_allclose(found, expected[:3])


@given(st.lists(st.tuples(st.integers(UNCLASSIFIED, 3), CLASSES), min_size=1))
def test_the_matrix_adds_up_to_the_samples_scored(pairs):
    mapped, truth = np.array(pairs).T
    accuracy = Accuracy.measure(LEGEND, mapped, truth, np.arange(len(pairs)))
    assert accuracy.scored + accuracy.nodata + accuracy.unclassified == len(pairs)
    assert accuracy.nodata == np.count_nonzero(mapped == NODATA)


def test_disagreement_splits_into_amounts_and_places():
    confusion = Confusion(np.array([[40, 20], [10, 30]]))
    assert confusion.quantity_disagreement == pytest.approx(0.1)
    assert confusion.allocation_disagreement == pytest.approx(0.2)


def test_faultless_polygons_get_wilsons_interval_however_many_pixels_they_have():
    groups = np.arange(8).repeat(1000)
    interval = Accuracy.measure(LEGEND, groups % 4, groups % 4, groups).interval
    assert interval == pytest.approx((8 / (8 + norm.ppf(0.975) ** 2), 1))


def test_one_large_wrong_polygon_widens_the_interval_beyond_wilsons():
    groups = np.r_[np.arange(100), np.full(100, 100)]
    low, high = Accuracy.measure(LEGEND, groups // 100, groups * 0, groups).interval
    assert low < 0.3 and high == 1
