"""From downloads to one raster: Sentinel-2, Landsat and plain files, masked, joined and stacked."""

from .dates import Composite, DateRange
from .footprints import Extent
from .product import Product
from .search import Found, find_products
from .stack import Stack
from .writing import DateCover, Prepared, write_stack
