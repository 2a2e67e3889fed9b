"""The choice of method, and each method's own settings."""

from __future__ import annotations

from typing import NamedTuple

from ...core.methods import METHODS, MOST_NODES, Method
from .parameter_types import Parameter, advanced, choice, number, omissible
from .run import AlgorithmRun

# In the order of METHOD's options, which scripts depend on.
CHOICES = ("mlp", "dnn", "mrbf")


class Setting(NamedTuple):
    """A method's own parameter. Its `name` is the method's key and the attribute that it sets."""

    name: str
    label: str
    tip: str
    limits: tuple[float, float] = (0, 0)
    options: tuple[str, ...] = ()

    @property
    def default(self) -> float:
        """The method's own default."""
        key, attribute = self.name.lower().split("_", 1)
        return getattr(METHODS[key], attribute)

    def parameter(self) -> Parameter:
        """A choice if it has options, and else a number."""
        if self.options:
            among, default = list(self.options), int(self.default)
            return omissible(choice(self.name, self.label, self.tip, among, default))
        return number(self.name, self.label, self.tip, self.default, self.limits)

    def read(self, run: AlgorithmRun) -> float:
        """Its value in a run."""
        return (run.integer if isinstance(self.default, int) else run.number)(self.name)


SETTINGS = (
    Setting(
        "MLP_HIDDEN_UNITS",
        "MLP: hidden units (0 = automatic)",
        "Automatic gives 12 to 128, more for more polygons and classes.",
        (0, 1024),
    ),
    Setting(
        "MLP_THRESHOLD",
        "MLP: error that ends phase 1 (T)",
        "Phase 1 weights all classes equally until each one's squared error is at most this. "
        "Lower values help rare classes.",
        (0, 1),
    ),
    Setting(
        "DNN_DESIGN",
        "DNN: design",
        "The committee is more accurate. The cascade is the 1994 paper's own network.",
        options=("A committee of trees", "A single cascade"),
    ),
    Setting(
        "DNN_IMPURITY",
        "DNN: allowed impurity",
        "A region is settled once other classes make up at most this share of its samples.",
        (0, 0.5),
    ),
    Setting(
        "DNN_NODE_LIMIT",
        "DNN: most nodes in the cascade or in each tree",
        "Fewer nodes map faster. Unneeded nodes are removed anyway.",
        (1, MOST_NODES),
    ),
    Setting(
        "MRBF_CENTRES",
        "MRBF: most centres for each class",
        "Fewer centres map faster. Adding stops early once held-out error no longer falls.",
        (1, 1000),
    ),
    Setting(
        "MRBF_WIDTH",
        "MRBF: width of a centre (0 = automatic)",
        "As a share of the spread of all samples. Automatic tries 0.3 to 1.6 on held-out polygons.",
        (0, 100),
    ),
)


def method_parameter() -> Parameter:
    """The choice of method."""
    tip = "The MLP is the most accurate on most scenes. 'Compare methods' tests all on your labels."
    return choice("METHOD", "Method", tip, [METHODS[key].title for key in CHOICES])


def setting_parameters() -> list[Parameter]:
    """The settings of all the methods."""
    return advanced(*(setting.parameter() for setting in SETTINGS))


def read_method(run: AlgorithmRun, key: str | None = None) -> Method:
    """The chosen method, or the one with this key, with its settings."""
    key = key or CHOICES[run.integer("METHOD")]
    own = {s.name.lower().removeprefix(f"{key}_"): s for s in SETTINGS if _is_of(s, key)}
    return METHODS[key](**{name: s.read(run) for name, s in own.items()})


def other_settings(method: Method) -> tuple[str, ...]:
    """The names of the settings that have no bearing on a method."""
    return tuple(setting.name for setting in SETTINGS if not _is_of(setting, method.key))


def _is_of(setting: Setting, key: str) -> bool:
    return setting.name.lower().startswith(key)
