"""From a window of a scene to the inputs of a network, in stages."""

from .categories import Categories
from .cells import Cells, cell_means, exchange, square_means, to_pixels
from .context import Context
from .gaps import Gaps
from .patch import Patch
from .sampling import features_at, survey, with_context
from .spec import FeatureSpec
from .squares import box_sum
from .texture import Texture
