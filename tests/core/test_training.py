import numpy as np
import pytest
from scipy.spatial.distance import cdist

from neural_landcover.core.labels import LabelledPixels, encode_labels
from neural_landcover.core.mapping import map_scene
from neural_landcover.core.methods import METHODS
from neural_landcover.core.model import Priors, fit_sharpness
from neural_landcover.core.progress import SILENT
from neural_landcover.core.scene import Scene
from neural_landcover.core.study import Settings, Study
from neural_landcover.core.training import train
from neural_landcover.core.training.cross_validation import support_at
from neural_landcover.core.training.folds import Folds
from tests import farm as tidy
from tests.files import box, labels_of, point, read_raster, utm_grid


def test_classes_dealt_at_random_to_uniform_plots_score_as_chance(farm):
    grid, kappas = utm_grid(80, 80), []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        plots = rng.normal(0, 1, (4, 8, 8)).repeat(10, axis=1).repeat(10, axis=2)
        scene = Scene.open(farm.raster(plots + rng.normal(0, 0.05, plots.shape), grid))
        classes = rng.permutation(64) % 4
        rows = [
            (box(grid, at // 8 * 10 + 2, at % 8 * 10 + 2, 6, 6), int(k))
            for at, k in enumerate(classes)
        ]
        kappas.append(train(scene, labels_of(rows), Settings(seed=seed)).accuracy.confusion.kappa)
    assert abs(np.mean(kappas)) < 0.1


def test_folds_keep_polygons_whole_and_training_pixels_out_of_the_scored_windows(farm):
    rows = [
        (box(tidy.GRID, row, col, 10, 10), col // 30)
        for row in (0, 10, 20)
        for col in range(0, 90, 10)
    ]
    rows.append((box(tidy.GRID, 5, 5, 10, 10), 0))
    study = Study.prepare(
        Scene.open(farm.image), encode_labels(labels_of(rows)), None, Settings(), SILENT
    )
    pixels, folds = study.pixels, Folds.deal(study)
    assert len(pixels) == 30 * 90 and pixels.group_counts(3).tolist() == [6, 9, 9]
    assert all(np.ptp(folds.scored_by[pixels.groups == group]) == 0 for group in range(24))
    for fold, training in enumerate(folds.training):
        scored = folds.scored_by == fold
        gaps = [np.abs(each[training, None] - each[scored]) for each in (pixels.rows, pixels.cols)]
        assert np.maximum(*gaps).min() == 3 and set(pixels.classes[training]) == {0, 1, 2}


@pytest.mark.parametrize("step", [1, 1051], ids=["dense", "scattered"])
def test_validation_sees_what_the_map_holds(farm, step):
    scene, labels = farm.for_core(farm.raster(tidy.values(noise=900)))
    training = train(scene, labels)
    map_scene(training.model, scene, farm.folder / "map.tif")
    rows, cols = np.indices(tidy.TRUTH.shape).reshape(2, -1)[:, ::step]
    pixels = LabelledPixels(rows, cols, rows, rows, rows)
    support = support_at(training.study, [training.model.predictor], pixels, rows * 0, SILENT)
    assert (support.argmax(axis=0) + 1 == read_raster(farm.folder / "map.tif")[rows, cols]).all()


def thin_features():
    """Four patches, with a stream and ponds of the fourth class. Class 2 lies between 0 and 1."""
    truth = np.zeros((200, 200), int)
    truth[:, 100:], truth[100:, :100], truth[140:, 140:] = 1, 2, 3
    stream, ponds = np.zeros((2, 200, 200), bool)
    course = np.arange(5, 135)
    stream[course, (150 + 8 * np.sin(course / 9)).astype(int)] = stream[5:195, 92] = True
    for row in range(8, 195, 16):
        ponds[row : row + 2, 4:6] = ponds[row : row + 2, 104:106] = True
    truth[stream | ponds] = 3
    means = np.array([[0, 0, 0, 0], [8, 8, 2, 0], [4, 4, 1, 2], [-2, 0, -5, -2]], np.float32)
    return means.T[:, truth], stream, ponds


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("key", ["mlp", "dnn", "mrbf"])
def test_streams_and_ponds_survive_and_no_halo_follows_the_edges(farm, key, seed):
    image, stream, ponds = thin_features()
    grid = utm_grid(200, 200)
    scene = Scene.open(farm.raster(np.random.default_rng(seed).normal(image), grid))
    corners = [(20, 20), (20, 170), (120, 20), (150, 160)]
    rows = [
        (box(grid, row + 14 * n, col, 12, 14), k)
        for k, (row, col) in enumerate(corners)
        for n in range(3)
    ]
    model = train(scene, labels_of(rows), Settings(METHODS[key](), seed=seed)).model
    map_scene(model, scene, farm.folder / "map.tif")
    mapped = read_raster(farm.folder / "map.tif")
    assert np.mean(mapped[stream] == 3) >= 0.9 and np.mean(mapped[ponds] == 3) >= 0.9
    assert np.mean(mapped[:95, 97:103] == 2) < 0.01


@pytest.mark.parametrize("key", ["mlp", "dnn", "mrbf"])
@pytest.mark.parametrize(
    ("shares", "counts"),
    [([0.7, 0.2, 0.1], [250] * 3), ([0.25, 0.25, 0.5], [475, 475, 50])],
    ids=["even labels", "lopsided"],
)
def test_estimated_priors_recover_the_class_shares(farm, key, shares, counts):
    rng, grid = np.random.default_rng(0), utm_grid(200, 200)
    truth = rng.choice(3, (200, 200), p=shares)
    scene = Scene.open(farm.raster(rng.normal(2.2 * np.eye(3)[:, truth]), grid))
    places = [rng.permutation(np.argwhere(truth == k))[: counts[k]].tolist() for k in range(3)]
    rows = [(point(grid, *place), k) for k in range(3) for place in places[k]]
    settings = Settings(METHODS[key](), context=False, priors=Priors.ESTIMATED)
    model = train(scene, labels_of(rows), settings).model
    mapped = map_scene(model, scene, farm.folder / "map.tif")
    tolerance = 0.03 if counts[2] == 250 else 0.08
    np.testing.assert_allclose(model.predictor.priors, shares, atol=tolerance)
    np.testing.assert_allclose(mapped.pixels / truth.size, shares, atol=0.06)


def test_calibration_undoes_overconfidence_only_given_enough_polygons():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (3, 5000))
    classes = (scores + rng.gumbel(size=scores.shape)).argmax(axis=0)
    assert fit_sharpness(4 * scores, classes, 5000, usual=1) == pytest.approx(0.25, rel=0.1)
    assert fit_sharpness(4 * scores, classes, 6, usual=1) == pytest.approx(1, rel=0.1)


def test_points_in_clusters_are_held_out_together_and_scattered_ones_singly(farm):
    rng = np.random.default_rng(0)
    centres = np.array([(row, col) for row in (8, 50) for col in range(7, 90, 15)])
    clustered = (centres[:, None] + rng.integers(-4, 5, (len(centres), 12, 2))).reshape(-1, 2)
    scattered = rng.integers(0, tidy.TRUTH.shape, (144, 2))

    def dealt(places):
        """The number of groups, and a scored point's median distance from any training point."""
        rows = [(point(tidy.GRID, row, col), col // 30) for row, col in places.tolist()]
        study = Study.prepare(
            Scene.open(farm.image), encode_labels(labels_of(rows)), None, Settings(), SILENT
        )
        assert len(np.unique(study.samples.groups)) > 120  # the networks are sized by the points
        folds, at = Folds.deal(study), np.column_stack([study.pixels.rows, study.pixels.cols])
        apart = np.where(folds.training[folds.scored_by], cdist(at, at), np.inf).min(axis=1)
        return len(np.unique(folds.groups)), np.median(apart)

    groups, apart = dealt(clustered)
    everywhere = np.argwhere(tidy.TRUTH >= 0)
    assert groups < 2 * len(centres) and apart >= np.median(
        cdist(everywhere, clustered).min(axis=1)
    )
    assert dealt(scattered)[0] > 70


def test_of_very_many_points_a_fair_part_is_scored_and_all_are_trained_on(farm):
    rng, grid = np.random.default_rng(0), utm_grid(1500, 1500)
    truth = rng.integers(2, size=(1500, 1500))
    scene = Scene.open(farm.raster(rng.normal(2.0 * truth).astype(np.float32), grid))
    rows = [
        (point(grid, *at), int(truth[tuple(at)]))
        for at in rng.integers(1500, size=(6000, 2)).tolist()
    ]
    training = train(scene, labels_of(rows), Settings(METHODS["lda"](), context=False))
    assert 1000 < training.accuracy.scored < 3000 and training.study.samples.trainable.sum() > 5900
    assert training.accuracy.confusion.overall == pytest.approx(0.841, abs=0.025)  # Bayes's rate
