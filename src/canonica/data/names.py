"""Look up column names."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from canonica.errors import DataError
from canonica.notes import preview, quote


def check_names(wanted: Sequence[Hashable], available: Collection[Hashable], role: str) -> None:
    if not wanted:
        raise DataError(f"{role} has no columns. Give it at least one.")
    counts = available if isinstance(available, Counter) else Counter(available)
    asked = Counter(wanted)
    for name in wanted:
        if counts[name] == 0:
            spellings = {str(other).casefold(): other for other in available}
            close = difflib.get_close_matches(str(name).casefold(), spellings, n=1)
            hint = f" Did you mean {quote(spellings[close[0]])}?" if close else ""
            if "*" in str(name) and not role.startswith("--"):
                hint += " Wildcards work in the command; in Python, use data.filter(regex=...)."
            raise DataError(
                f"There is no column {quote(name)} for {role}.{hint} "
                f"The columns are {preview(available, 20)}."
            )
        if counts[name] > 1:
            raise DataError(f"{counts[name]} columns are called {quote(name)}. Rename all but one.")
        if asked[name] > 1:
            raise DataError(f"{role} lists {quote(name)} more than once. List it once.")


def match_name(typed: str, columns: Collection[str]) -> str | None:
    """The column that a typed name means: that very name, or the only one like it but for case."""
    name = unicodedata.normalize("NFC", typed.strip())
    if name in columns:
        return name
    alike = list(dict.fromkeys(other for other in columns if other.casefold() == name.casefold()))
    if len(alike) > 1:
        raise DataError(
            f"{quote(name)} could mean any of {preview(alike)}. Type it as the file does."
        )
    return alike[0] if alike else None
