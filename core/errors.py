"""The one kind of error that is meant for users, and GDAL's failures turned into it."""

from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal


class UserError(Exception):
    """An error that says what is wrong, where, and what to do. Any other exception is a bug."""


@contextmanager
def gdal_failures(problem: str, advice: str = "") -> Iterator[None]:
    """Raise UserError if GDAL fails within the block.

    Other plugins share GDAL's exception switch, so this works with it on or off. The handler
    belongs to the thread, and also hears failures that surface only when a file is closed.
    """
    failures: list[str] = []

    def listen(level: int, _number: int, message: str) -> None:
        # That a file's class names could not be saved is only a warning to GDAL.
        if level >= gdal.CE_Failure or message.startswith("Unable to save auxiliary"):
            failures.append(message)

    gdal.PushErrorHandler(listen)
    try:
        yield
    except RuntimeError as error:
        failures.append(str(error))
    finally:
        gdal.PopErrorHandler()
        if failures:
            raise UserError(f"{problem} {advice} (GDAL: {failures[0].strip()})") from None


def require(condition: object, otherwise: str) -> None:
    """Raise ValueError unless the condition holds. It guards values that a file can bring."""
    if not condition:
        raise ValueError(otherwise)
