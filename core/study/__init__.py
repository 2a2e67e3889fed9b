"""From a scene and its labels to a table of samples."""

from .samples import SampleTable
from .study import Settings, Study
