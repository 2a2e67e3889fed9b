"""What is known of a Sentinel-2 product, from whichever metadata and names came with it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from osgeo import gdal

from ..errors import gdal_failures
from .dates import DAY, MONTH, YEAR
from .listing import files_in, name_of, read_text

STAMP, TILE = rf"(?P<day>{YEAR}{MONTH}{DAY})", r"(?P<tile>\d\d?[C-X][A-Z]{2})"
ESA_NAME = (
    rf"S2[A-D]_MSIL(?P<level>[12])[AC]_{STAMP}T\d{{6}}(_N(?P<baseline>\d{{4}}))?_R\d{{3}}_T{TILE}"
    r"(_\d{8}T\d{6})?"
)
# Earth Search's first collection, in which the offset is usually taken off already.
HARMONISED_NAME = rf"S2[A-D]_{TILE}_{STAMP}_\d+_L(?P<level>[12])[AC]"
COLLECTION_1_NAME = rf"S2[A-D]_T{TILE}_{STAMP}T\d{{6}}_L(?P<level>[12])[AC]"
BAND_NAME = rf"T{TILE}_{STAMP}T\d{{6}}"
NAMES = (ESA_NAME, HARMONISED_NAME, COLLECTION_1_NAME, BAND_NAME)
PRODUCT_XML = r"MTD_MSIL(1C|2A)\.xml|product[-_]metadata\.xml"
GRANULE_XML = r"MTD_TL\.xml|(granule[-_])?metadata\.xml"


@dataclass(frozen=True)
class Metadata:
    """The facts about one product. `baseline` is 400 for 04.00, and None where it is unknown.

    `offsets` are in counts, by ESA's index of the band, if the product's own XML is there.
    `offset_applied` is what a catalogue's item claims.
    """

    title: str
    day: str
    tile: str
    level: int
    baseline: int | None
    counts_per_unit: float
    offsets: dict[int, float] | None
    offset_applied: bool | None

    @property
    def view(self) -> str:
        """What the product shares with its other levels and copies."""
        return f"S2_{self.tile}_{self.day}"

    @classmethod
    def gather(cls, root: str, granule: str, prefix: str) -> Metadata | None:
        """The facts about the files that start with `prefix`. None if they are not Sentinel-2's."""
        product, tile = _xml(root, prefix, PRODUCT_XML), _xml(granule, prefix, GRANULE_XML)
        item = _item(root, prefix)
        properties = item.get("properties", {})
        names = [
            _element(product, "PRODUCT_URI"),
            *(prefix, name_of(root), item.get("id"), properties.get("s2:product_uri")),
            _as_product_name(tile),
        ]
        found = [each for name in names if (each := _parse(str(name)))]
        own = _parse(prefix)
        # A folder that is named after one product may hold the files of others.
        found = [each for each in found if not own or _view(each) == _view(own)]
        if not found:
            return None
        found.sort(key=lambda each: each.re.pattern == BAND_NAME)
        facts = {key: text for f in reversed(found) for key, text in f.groupdict().items() if text}
        claims = [key for key in properties if key.endswith(":boa_offset_applied")]
        baselines = (
            _element(product, "PROCESSING_BASELINE"),
            *(str(text) for key, text in properties.items() if key.endswith("processing_baseline")),
            facts.get("baseline", "500" if found[0].re.pattern == COLLECTION_1_NAME else ""),
        )
        baseline = next((re.sub(r"\D", "", text) for text in baselines if text), "")
        offsets = re.findall(r"_ADD_OFFSET band_id=.(\d+)[^>]*>\s*(-?[\d.]+)", product)
        quantification = _element(product, r"(?:L2A_)?(?:BOA_)?QUANTIFICATION_VALUE")
        return cls(
            found[0][0],
            facts["day"],
            facts["tile"].zfill(5),
            int(facts.get("level") or _level(product, granule, prefix)),
            int(baseline) if baseline else None,
            float(quantification or 10_000),
            {int(band): float(value) for band, value in offsets} if product else None,
            bool(properties[claims[0]]) if claims else None,
        )


def _parse(name: str) -> re.Match[str] | None:
    return next(filter(None, (re.search(pattern, name) for pattern in NAMES)), None)


def _view(name: re.Match[str]) -> tuple[str, str]:
    return name["day"], name["tile"].zfill(5)


def _element(xml: str, tag: str) -> str:
    found = re.search(rf"<{tag}\b[^>]*>([^<]*)<", xml)
    return found[1].strip() if found else ""


def _xml(folder: str, prefix: str, pattern: str) -> str:
    for file in files_in(folder, rf"({re.escape(prefix)})?({pattern})"):
        text = read_text(file)
        # Cut short, a file would seem to declare no offset.
        if "MTD_" in name_of(file) or "sentinel2.eo.esa.int" in text:
            with gdal_failures(f"'{file}' is truncated or damaged.", "Download it again."):
                if gdal.ParseXMLString(text) is None:
                    raise RuntimeError("it is empty")
            return text
    return ""


def _item(folder: str, prefix: str) -> dict[str, Any]:
    """The STAC item of the files, if exactly one is beside them."""
    items, own = {}, _parse(prefix)
    for file in files_in(folder, r".*\.json"):
        if own and (named := _parse(name_of(file))) and _view(named) != _view(own):
            continue  # a flat folder has one for every product
        try:
            item = json.loads(read_text(file))
            ids = (item["id"], item["properties"].get("s2:product_uri"))
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # some other JSON
        name = next(filter(None, (_parse(str(each)) for each in ids)), None)
        if name and (not own or _view(own) == _view(name)):
            items[name[0]] = item
    return next(iter(items.values())) if len(items) == 1 else {}


def _as_product_name(granule_xml: str) -> str:
    """A name in ESA's form for the granule, whose own id has the facts in another order."""
    tile = re.search(
        r"(S2.)_\w+_MSI_(L..)_TL_.*_(T\w{5})_N(\d\d)\.(\d\d)", _element(granule_xml, "TILE_ID")
    )
    time = re.sub("[-:]", "", _element(granule_xml, "SENSING_TIME"))[:15]
    return tile.expand(rf"\1_MSI\2_{time}_N\4\5_R000_\3") if tile and time.isalnum() else ""


def _level(product_xml: str, granule: str, prefix: str) -> int:
    """Where no name says it. Only L2A has files at several pixel sizes, and SCL."""
    if stated := re.search(r"Level-([12])[AC]_User_Product", product_xml):
        return int(stated[1])
    own = rf"R[126]0m|{re.escape(prefix)}(SCL.*|.*_[126]0m\..*)"
    return 2 if files_in(granule, own) or files_in(f"{granule}/IMG_DATA", own) else 1
