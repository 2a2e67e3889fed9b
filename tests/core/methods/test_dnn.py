import numpy as np

from neural_landcover.core.methods import DiscriminantNetwork, TrainingSet
from neural_landcover.core.methods.dnn_nodes import (
    Region,
    _candidates,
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
    committee, _ = DiscriminantNetwork(networks=1).fit(data, rng)
    assert committee.nodes == 2
    assert np.mean(committee.scores(fresh.features).argmax(axis=0) == fresh.classes) > 0.98


def test_a_class_wider_than_the_rest_is_found():
    """The other class offers the same direction, so the wide class's own candidate is checked."""
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1], [600, 400])
    values = rng.normal(size=(3, 1000))
    values[1, classes == 0] *= 12
    kinds, directions = _candidates(values, classes)
    assert abs(directions[kinds.index("principal-component"), 1]) > 0.98
    network, _ = design_network(values, classes, 0.02, 1, [np.arange(3)])
    assert abs(network.direction[1]) > 0.98 and len(network.thresholds) == 2


def test_a_node_that_changes_no_decision_is_removed():
    values = np.linspace(-1, 1, 100)[None]
    idle = Region("Fisher", np.ones(1), np.array([0.5]), [Region(), Region()])
    network = Region("Fisher", np.ones(1), np.array([0.0]), [Region(), idle])
    remove_unneeded(network, values, np.eye(2)[(values[0] > 0).astype(int)], least=1)
    assert len(network.nodes()) == 1 and not idle.parts
