"""Which columns of a streamed table play which part."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from canonica.data.frames import Frame, column_names
from canonica.data.inputs import is_given
from canonica.data.names import check_names
from canonica.data.streams.pieces import Pieces, is_dask
from canonica.data.streams.scans import Scan
from canonica.data.terms import Design
from canonica.errors import DataError


@dataclass(frozen=True)
class Role:
    columns: dict[Hashable, Hashable]
    """From the name of each column in a piece to the one that the caller knows."""
    design: Design | None = None
    named: bool = True

    def read(self, piece: pd.DataFrame) -> dict[Hashable, pd.Series]:
        if self.design is not None:
            return dict(self.design.table(piece).items())
        return {name: piece[column] for column, name in self.columns.items()}


def as_pieces(data: Any) -> Pieces | None:
    """None if `data` is not what is streamed."""
    if isinstance(data, Scan):
        return data.begun()
    if not is_dask(data):
        return None

    from canonica.data.streams.partitions import Partitions

    if not hasattr(data, "columns"):
        raise DataError("data must be a Dask DataFrame. Pass Dask Arrays as x and y themselves.")
    return Partitions.of({"data": data})


def outline(pieces: Pieces) -> pd.DataFrame:
    """The columns with no rows, which is all that a formula needs."""
    return pd.DataFrame(columns=pd.Index(pieces.columns, tupleize_cols=False))


def assign_roles(given: dict[str, Any], pieces: Pieces | None) -> tuple[Pieces, dict[str, Role]]:
    """`given` holds names and designs or, with no `pieces`, Dask collections."""
    given = {role: own for role, own in given.items() if is_given(role, own)}
    if isinstance(given.get("covariates"), list | tuple) and not given["covariates"]:
        del given["covariates"]
    if pieces is None:
        return _from_collections(given)
    frame, roles = Frame([], pieces.columns, None), {}
    for role, own in given.items():
        design = own if isinstance(own, Design) else None
        names = design.needs if design else column_names(own, frame)
        if names is None:
            raise DataError(f"data is streamed, so give {role} as names of its columns.")
        check_names(names, frame.names, role)
        roles[role] = Role({name: name for name in names}, design)
    return pieces.only(needed(roles)), roles


def needed(roles: dict[str, Role]) -> list[Hashable]:
    return list(dict.fromkeys(column for role in roles.values() for column in role.columns))


def _from_collections(given: dict[str, Any]) -> tuple[Pieces, dict[str, Role]]:
    if any(isinstance(own, Scan) for own in given.values()):
        raise DataError("Pass a scan as data=, and name its columns in the other arguments.")

    from canonica.data.streams.partitions import Partitions

    pieces = Partitions.of(given)
    found = {own.role: Role(own.columns, named=own.named) for own in pieces.members}
    return pieces, {role: found[role] for role in given}
