import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neural_landcover.core.methods import DiscriminantNetwork, TrainingSet
from neural_landcover.core.methods.dnn_cascade import design_cascade
from neural_landcover.core.methods.dnn_committee import Committee
from neural_landcover.core.methods.dnn_nodes import (
    Region,
    candidates,
    design_network,
    remove_unneeded,
)


def papers_example(rng, size=300):
    """Section 2.1: Fisher parts the ends. Between them, one class lies either side of the other."""
    ends = [
        np.column_stack([side * rng.uniform(1.2, 5, 2 * size), rng.uniform(-3, 3, 2 * size)])
        for side in (-1, 1)
    ]
    inner = np.column_stack([rng.uniform(-1, 1, size), rng.uniform(-0.8, 0.8, size)])
    outer = np.column_stack(
        [rng.uniform(-1, 1, size), np.resize([-1, 1], size) * rng.uniform(1.4, 3, size)]
    )
    classes = np.repeat([0, 1, 0, 1], [2 * size, 2 * size, size, size])
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    return np.vstack([*ends, inner, outer]) @ turn, classes


def test_the_papers_example_takes_a_fisher_node_and_then_a_principal_component_node():
    table, classes = papers_example(np.random.default_rng(0))
    network, left = design_network(table.T, classes, 0.02, 40, [np.arange(2)])
    assert [node.kind for node in network.nodes()] == ["Fisher", "principal-component"]
    assert [len(node.thresholds) for node in network.nodes()] == [2, 2]
    assert left[0] == 1 and 0.2 < left[1] < 0.4 and left[2] == 0


def test_the_output_logic_classifies_new_samples_of_the_example():
    rng = np.random.default_rng(0)
    data, fresh = (TrainingSet.from_table(*papers_example(rng)) for _ in range(2))
    cascade, history = DiscriminantNetwork(design=1).fit(data, rng)
    assert "kept 1 Fisher nodes and 1 principal-component nodes" in history.summary
    assert np.mean(cascade.scores(fresh.features).argmax(axis=0) == fresh.classes) > 0.98


def test_what_is_left_on_both_sides_of_a_settled_region_trains_one_next_node():
    """A tree would give each side a node of its own."""
    rng = np.random.default_rng(0)
    middle = rng.uniform([-1, -1], [1, 1], (900, 2))
    sides = rng.uniform([2, -1], [3, 1], (400, 2)) * np.resize([[1, 1], [-1, 1]], (400, 2))
    classes = np.r_[np.zeros(900, int), 1 + (sides[:, 1] > 0)]
    nodes, left = design_cascade(np.vstack([middle, sides]).T, np.eye(3)[classes], 0.02, 40)
    assert nodes[0].settles.tolist() == [False, True, False]
    assert left[1] == pytest.approx(400 / 1300, abs=0.04)
    assert abs(nodes[1].direction[1]) > 0.99 and left[2] < 0.4 * left[1] + 0.03


def test_a_class_wider_than_the_rest_is_found():
    """The other class offers the same direction, so the wide class's own candidate is checked."""
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1], [600, 400])
    values = rng.normal(size=(3, 1000))
    values[1, classes == 0] *= 12
    kinds, directions = candidates(values, classes)
    assert abs(directions[kinds.index("principal-component"), 1]) > 0.98
    network, _ = design_network(values, classes, 0.02, 1, [np.arange(3)])
    assert abs(network.direction[1]) > 0.98 and len(network.thresholds) == 2


def test_a_node_that_changes_no_decision_is_removed():
    values = np.linspace(-1, 1, 100)[None]
    idle = Region("Fisher", np.ones(1), np.array([0.5]), [Region(), Region()])
    network = Region("Fisher", np.ones(1), np.array([0.0]), [Region(), idle])
    remove_unneeded(network, values, np.eye(2)[(values[0] > 0).astype(int)], least=1)
    assert len(network.nodes()) == 1 and not idle.parts


@given(
    st.integers(2, 60),
    st.integers(2, 5),
    st.integers(1, 5),
    st.sampled_from([1, 1000]),
    st.integers(0, 99),
)
def test_a_cascade_copes_with_few_and_tied_samples(samples, classes, features, levels, seed):
    rng = np.random.default_rng(seed)
    labels = np.r_[np.arange(classes), rng.integers(classes, size=samples)]
    data = TrainingSet.from_table(rng.integers(0, levels + 1, (len(labels), features)), labels)
    scores = DiscriminantNetwork(design=1).fit(data, rng)[0].scores(data.features)
    assert np.isfinite(scores).all() and len(scores) == classes


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(2, 9), st.integers(0, 99))
def test_a_committee_scores_as_if_each_pixel_walked_down_each_tree(sizes, classes, seed):
    rng, nodes, cuts = np.random.default_rng(seed), sum(sizes), []
    for size in sizes:
        uncut = [0]
        for node in range(size):
            cuts.append(uncut.pop(rng.integers(len(uncut))))
            uncut += range(3 * node + 1, 3 * node + 4)
    # Whole numbers, so that no rounding can carry a pixel over a threshold.
    directions, features = rng.integers(-3, 4, (nodes, 4)), rng.integers(-3, 4, (4, 40))
    thresholds = np.sort(rng.integers(-6, 6, (nodes, 2)))
    votes, fisher = rng.normal(size=(nodes, 3, classes)), rng.normal(size=(classes, 4))
    expected = np.maximum(fisher @ features - (fisher @ features).max(axis=0), -2)
    for pixel, sums in enumerate((directions @ features).T):
        for first, size in zip(np.cumsum([0, *sizes]), sizes):
            region, own = 0, cuts[first : first + size]
            while region in own:
                node = first + own.index(region)
                part = np.sum(sums[node] > thresholds[node])
                region = 3 * (node - first) + 1 + part
            expected[:, pixel] += votes[node, part]
    committee = Committee(*map(np.float32, (directions, thresholds, cuts, votes, fisher)))
    assert committee.scores(np.float32(features)) == pytest.approx(expected, abs=0.004)
