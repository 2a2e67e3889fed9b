"""From a window of a scene to the inputs of a network, in stages."""

from .categories import Categories
from .cells import Cells, are_strides, cell_means, cell_sums, diffuse, halved_cells
from .context import Context, is_aerial
from .gaps import Gaps
from .patch import Patch
from .sampling import features_at, survey, with_context
from .spec import FeatureSpec
from .squares import box_sum, run_sums
from .texture import Texture
