"""What users may be told: the one kind of error that is meant for them, and never a secret."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from osgeo import gdal

HIDDEN = "***"
# In each pattern, group 1 leads up to a secret and the rest of the match is the secret.
SECRETS = (
    r"(://)[^/\s]+(?=@)",
    r"(\b(?:OCI|ODBC|geor|georaster):)[^@\s]+",
    r"(\|credential:)[^|]+",
    r"(<UserPwd>)[^<]+",
    r"((?:password|passwd|pwd|secret|token|api_?key|authorization)\w* ?= ?)"
    r"""(?:'(?:\\.|[^'\\])*'|"[^"]*"|\{[^}]*\}|[^\s|]+)""",
)
QUERY = r"""(\?)[^\s'"|}]+"""
REMOTE = r"(?<!file)://|/vsi\w+\?"


def without_secrets(text: str) -> str:
    """An address, or text that quotes one, with its passwords, keys and query hidden."""
    # Servers call their signatures by any name, so no part of a query is safe to show.
    for pattern in (QUERY, *SECRETS) if re.search(REMOTE, text) else SECRETS:
        text = re.sub(pattern, rf"\1{HIDDEN}", text, flags=re.I)
    return text


def shows_secret_of(address: str, text: str) -> bool:
    """Whether text holds a scrap of an address's secrets.

    QGIS and GDAL call a file by what follows the last slash, which may lie within a signature.
    """
    secret, public = _words(address), _words(without_secrets(address))
    return not (secret - public).isdisjoint(_words(text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{4,}", f"{text} {unquote(text)}".lower()))


class UserError(Exception):
    """An error that says what is wrong, where, and what to do. Any other exception is a bug."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


@contextmanager
def gdal_failures(problem: str, advice: str = "", address: str = "") -> Iterator[None]:
    """Raise UserError if GDAL fails within the block. `address` is what it works on.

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
            cause = _public_words(failures[0], address)
            raise UserError(f"{problem} {advice} (GDAL: {cause})") from None


def _public_words(message: str, address: str) -> str:
    """GDAL's message, in which a file goes by whatever follows the last slash of its address."""
    # The address of a virtual raster's part is unknown here, so its end must look like a file's.
    message = re.sub(r"^(?!.*\.\w{2,4}, band \d).*(?=, band \d)", HIDDEN, message)
    return " ".join(
        HIDDEN if shows_secret_of(address, word) or re.search(r"[?&]\S+=", word) else word
        for word in without_secrets(message).split()
    )


def require(condition: object, otherwise: str) -> None:
    """Raise ValueError unless the condition holds. It guards values that a file can bring."""
    if not condition:
        raise ValueError(otherwise)
