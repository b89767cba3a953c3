"""Every refusal is a CanonicaError whose message names the cause and the way out."""

from collections.abc import Sequence
from numbers import Integral, Real


class CanonicaError(ValueError):
    """Base of every refusal."""


class DataError(CanonicaError):
    """The data cannot be analysed as they are."""


class NeedsRowsError(DataError):
    """The rows were streamed. The argument names what would need them in memory."""

    def __str__(self) -> str:
        return (
            f"This fit was streamed, so it has no {self.args[0]} in memory. Fit the table, or a "
            "random sample of it, from cn.read or Dask's .compute() (--stream never on the command "
            "line). Each row's scores can be written to a file with save_scores (--scores)."
        )


class OptionError(CanonicaError):
    """An option has a value that it cannot take."""


class FileError(CanonicaError):
    """A file cannot be read or written."""


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        allowed = " or ".join(repr(choice) for choice in choices)
        raise OptionError(f"{option} must be {allowed}, not {value!r}.")


def check_count(option: str, value: object, lowest: int, highest: int) -> None:
    if (
        not isinstance(value, Integral)
        or isinstance(value, bool)
        or not lowest <= int(value) <= highest
    ):
        raise OptionError(
            f"{option} must be a whole number from {lowest:,} to {highest:,}, not {value!r}."
        )


def check_share(option: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise OptionError(f"{option} must be a number between 0 and 1, not {value!r}.")
