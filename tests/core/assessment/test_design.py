from tests.benchmarks.samples import refusals


def test_honest_samples_are_not_refused(tmp_path):
    assert set(refusals(tmp_path, 12).values()) == {0}
