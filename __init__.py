"""Neural Land Cover: QGIS's entry point."""


def classFactory(iface: object) -> object:
    # Imported late, so that `core` can be used where there is no QGIS.
    from .plugin import NeuralLandCoverPlugin

    return NeuralLandCoverPlugin()
