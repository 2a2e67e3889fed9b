"""What each sensor's bands are called. To add a sensor, add its table, and its files' names."""

from __future__ import annotations

from dataclasses import dataclass

# In order of wavelength. Bands that see the air rather than the ground, and thermal and
# panchromatic bands, are not among them.
BAND_NAMES = (
    *("blue", "green", "red", "rededge1", "rededge2", "rededge3"),
    *("nir", "nir_narrow", "swir1", "swir2"),
)
# STAC catalogues name files after these.
STAC_NAMES = {"nir08": "nir_narrow", "swir16": "swir1", "swir22": "swir2"}


@dataclass(frozen=True)
class Sensor:
    """An instrument. `bands` gives the name of each useful band by its maker's code."""

    bands: dict[str, str]

    def band_named(self, token: str) -> str | None:
        """The useful band that a part of a file's name stands for: B4, B04 or red."""
        name = STAC_NAMES.get(token.lower(), token.lower())
        if name == "nir_narrow" and name not in self.bands.values():
            name = "nir"  # Landsat has only the narrow one
        if name in self.bands.values():
            return name
        return self.bands.get(token.upper().replace("B0", "B"))


def _sensor(codes: str, names: str) -> Sensor:
    return Sensor(dict(zip(codes.split(), names.split())))


MSI = _sensor("B2 B3 B4 B5 B6 B7 B8 B8A B11 B12", " ".join(BAND_NAMES))
OLI = _sensor("B2 B3 B4 B5 B6 B7", "blue green red nir swir1 swir2")
TM = _sensor("B1 B2 B3 B4 B5 B7", "blue green red nir swir1 swir2")
MSS = _sensor("B1 B2 B3 B4", "green red rededge2 nir")
# By the second letter of a product's id.
LANDSAT = {"C": OLI, "O": OLI, "E": TM, "T": TM, "M": MSS}
