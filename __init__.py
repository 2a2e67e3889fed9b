"""Neural Land Cover: QGIS's entry point."""


def classFactory(iface: object) -> object:
    """The plugin, for QGIS to start."""
    # Imported late, so that `core` can be used where there is no QGIS.
    from .blas import import_numpy_with_its_own_blas

    import_numpy_with_its_own_blas()
    from .plugin import NeuralLandCoverPlugin

    return NeuralLandCoverPlugin(iface)
