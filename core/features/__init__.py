"""From a window of a scene to the inputs of a network, in stages."""

from .categories import Categories
from .gaps import Gaps
from .patch import Patch
from .sampling import features_at, survey
from .spec import FeatureSpec
from .texture import Texture, blend_texture, box_sum
