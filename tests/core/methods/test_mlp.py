import numpy as np
import pytest

from neural_landcover.core.arrays import softmax
from neural_landcover.core.methods import TrainingSet, TwoPhaseMLP
from neural_landcover.core.methods.base import with_ones
from neural_landcover.core.methods.mlp import Network, Perceptron, cost_shares

COUNTS = np.array([5, 40, 15])


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    classes = np.repeat(np.arange(3), COUNTS)
    samples = np.column_stack([rng.normal(classes[:, None], 1, (60, 4)), np.ones(60)])
    return Network(5, 7, 3, rng, np.float64), samples, classes


def papers_cost(network, samples, classes, phase):
    """Equations 5 and 6, class by class, with the outputs summed rather than averaged."""
    hidden = np.clip(samples @ network.hidden.T, -1, 1)
    outputs = 1 / (1 + np.exp(-(hidden @ network.output.T + network.bias)))
    parts = [((np.eye(3)[k] - outputs[classes == k]) ** 2).sum() / len(classes) for k in range(3)]
    return np.dot(parts, COUNTS.max() / COUNTS if phase == 1 else np.ones(3))


@pytest.mark.parametrize("phase", [1, 2])
def test_gradient_is_that_of_the_papers_cost_by_finite_differences(problem, phase):
    network, samples, classes = problem
    shares = cost_shares(COUNTS, phase)[classes, None]
    gradient = network.gradient(samples, np.eye(3)[classes], shares)
    expected = []
    for nudge in 1e-6 * np.eye(len(network.weights)):
        costs = []
        for sign in (1, -1):
            network.weights += sign * nudge
            costs.append(papers_cost(network, samples, classes, phase) / 2)
            network.weights -= sign * nudge
        expected.append((costs[0] - costs[1]) / 2e-6)
    np.testing.assert_allclose(gradient, expected, atol=1e-8)


def test_class_errors_add_up_to_both_phases_costs(problem):
    network, samples, classes = problem
    errors = network.class_errors(samples, np.eye(3)[classes])
    assert errors.sum() * COUNTS.max() / 60 == pytest.approx(papers_cost(*problem, phase=1))
    assert errors @ COUNTS / 60 == pytest.approx(papers_cost(*problem, phase=2))


def test_posteriors_are_the_outputs_normalised(problem):
    network, samples, _ = problem
    layers = (each.astype(np.float32) for each in (network.hidden, network.output, network.bias))
    posteriors = softmax(Perceptron(*layers).scores(samples.T.astype(np.float32)))
    outputs = network.forward(samples)[2].T
    np.testing.assert_allclose(posteriors, outputs / outputs.sum(axis=0), atol=1e-5)


def two_gaussians(gap):
    rng = np.random.default_rng(1)
    classes = np.repeat([0, 1], [3600, 400])
    return TrainingSet.from_table(rng.normal(gap * classes)[:, None], classes), rng


def test_phase_1_ends_when_every_class_reaches_the_threshold():
    _, history = TwoPhaseMLP(threshold=0.1).fit(*two_gaussians(gap=6))
    worst = history.curves.max(axis=0)
    assert history.turning_point == history.x[np.argmax(worst <= 0.1)] > 0
    assert "had reached T = 0.1" in history.summary


def test_phase_2_gives_bayes_posteriors_after_a_phase_1_that_ran_out():
    classifier, history = TwoPhaseMLP().fit(*two_gaussians(gap=2))
    assert "budget ran out" in history.summary
    x = np.linspace(-1, 3, 9)
    bayes = 1 / (1 + 9 * np.exp(2 - 2 * x))
    np.testing.assert_allclose(softmax(classifier.scores(with_ones(x[None])))[1], bayes, atol=0.08)
