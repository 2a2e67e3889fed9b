"""scikit-learn's classifiers, run on a scene as an expert would run them."""

import numpy as np
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.benchmarks.scenes import read_image

PER_PIXEL = {
    "LDA": LinearDiscriminantAnalysis,
    "Random forest": lambda: RandomForestClassifier(random_state=0, n_jobs=-1),
    "MLP, standardised": lambda: make_pipeline(StandardScaler(), MLPClassifier(random_state=0)),
}
TEXTURE_FOREST = "Forest with texture and a majority filter"
# The sides of each forest's windows.
WITH_TEXTURE = {TEXTURE_FOREST: (5,), "The same at three scales": (5, 15, 41)}


def local_means(layers, valid, side):
    weight = np.maximum(ndimage.uniform_filter(valid * 1.0, side), 1e-6)
    return ndimage.uniform_filter(layers, (1, side, side)) / weight


def with_texture(values, valid, sides):
    """The bands with local means and log variances, of eight components if they are more."""
    layers = values = np.where(valid, values, 0).astype(float)
    if sides and len(values) > 8:
        reduce = make_pipeline(StandardScaler(), PCA(8, random_state=0))
        layers = np.zeros((8, *valid.shape))
        layers[:, valid] = reduce.fit_transform(values[:, valid].T).T
    for side in sides:
        mean, square = (local_means(each, valid, side) for each in (layers, layers**2))
        values = np.vstack([values, mean, np.log((square - mean**2).clip(1e-12))])
    return values


def majority(mapped, valid, codes):
    votes = local_means((mapped == codes[:, None, None]) * 1.0, valid, 5)
    return codes[votes.round(6).argmax(axis=0)]


def peer_map(name, folder, training, wanted=None):
    """Codes at the wanted pixels at least, and 0 on nodata. `training` has codes above 0."""
    values, valid = read_image(folder / "image.tif")
    values, labelled = (
        with_texture(values, valid, WITH_TEXTURE.get(name, ())),
        valid & (training > 0),
    )
    wanted = valid if wanted is None else ndimage.maximum_filter(wanted, 5) & valid
    classifier = PER_PIXEL.get(name, PER_PIXEL["Random forest"])()
    classifier.fit(values[:, labelled].T, training[labelled])
    mapped = np.zeros(valid.shape, int)
    mapped[wanted] = classifier.predict(values[:, wanted].T)
    if name in WITH_TEXTURE:
        mapped = majority(mapped, valid, classifier.classes_) * wanted
    return mapped.astype(np.uint8)
