"""The choice of method, and each method's own settings."""

from __future__ import annotations

from typing import NamedTuple

from ..core.methods import METHODS, Method
from ..core.methods.dnn import MOST_NODES
from . import widgets
from .call import Call
from .widgets import Parameter

# In the order of METHOD's options, which scripts depend on.
CHOICES = ("mlp", "dnn", "mrbf")


class Setting(NamedTuple):
    method: str
    attribute: str
    label: str
    tip: str
    limits: tuple[float, float]

    @property
    def name(self) -> str:
        return f"{self.method}_{self.attribute}".upper()

    @property
    def default(self) -> float:
        return getattr(METHODS[self.method], self.attribute)


SETTINGS = (
    Setting(
        "mlp",
        "hidden_units",
        "MLP: hidden units (0 = automatic)",
        "Automatic gives 20 to 128, more for more polygons and classes.",
        (0, 1024),
    ),
    Setting(
        "mlp",
        "threshold",
        "MLP: error that ends phase 1 (T)",
        "Phase 1 weights all classes equally until each one's squared error is at most this. "
        "Lower values help rare classes.",
        (0, 1),
    ),
    Setting(
        "dnn",
        "impurity",
        "DNN: allowed impurity",
        "A region is settled once other classes make up at most this share of its samples.",
        (0, 0.5),
    ),
    Setting(
        "dnn",
        "node_limit",
        "DNN: most nodes in each network",
        "Fewer nodes map faster. Unneeded nodes are removed anyway.",
        (1, MOST_NODES),
    ),
    Setting(
        "mrbf",
        "centres",
        "MRBF: most centres for each class",
        "Fewer centres map faster. Adding stops early once held-out error no longer falls.",
        (1, 1000),
    ),
    Setting(
        "mrbf",
        "width",
        "MRBF: width of a centre (0 = automatic)",
        "As a share of the spread of all samples. Automatic tries 0.3 to 1.6 on held-out polygons.",
        (0, 100),
    ),
)


def method_parameter() -> Parameter:
    tip = "The MLP is the most accurate on most scenes. 'Compare methods' tests all on your labels."
    return widgets.choice("METHOD", "Method", tip, [METHODS[key].title for key in CHOICES])


def setting_parameters() -> list[Parameter]:
    return widgets.advanced(
        *(widgets.number(s.name, s.label, s.tip, s.default, s.limits) for s in SETTINGS)
    )


def read_method(call: Call, key: str | None = None) -> Method:
    key = key or CHOICES[call.integer("METHOD")]
    own = [setting for setting in SETTINGS if setting.method == key]
    return METHODS[key](**{s.attribute: type(s.default)(call.number(s.name)) for s in own})


def other_settings(method: Method) -> tuple[str, ...]:
    return tuple(setting.name for setting in SETTINGS if setting.method != method.key)
