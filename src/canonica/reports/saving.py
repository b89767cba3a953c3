"""Write a file whole or not at all, and never over a file that was read as data."""

import shutil
import tempfile
from collections.abc import Collection
from os import PathLike
from pathlib import Path

from canonica.errors import FileError

_inputs: set[Path] = set()


def protect_input(path: Path) -> None:
    _inputs.add(path.resolve())


def checked_destination(path: str | PathLike[str], suffixes: Collection[str]) -> Path:
    file = Path(path).expanduser()
    try:
        if file.exists() and any(other.exists() and file.samefile(other) for other in _inputs):
            problem = "it is an input file. Choose another name"
        elif file.suffix.lower() not in suffixes:
            problem = f"the name must end in {' or '.join(suffixes)}"
        elif file.is_dir():
            problem = "it is a folder. Give a file name"
        elif not file.parent.is_dir():
            problem = f"there is no folder '{file.parent}'. Create it first"
        else:
            return file
    except OSError as error:
        problem = str(error.strerror)
    raise FileError(f"Cannot write '{file}': {problem}.")


def save(file: Path, content: str) -> None:
    target = file.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".canonica-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content.encode(errors="backslashreplace"))
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            draft.replace(target)
    except OSError as error:
        raise FileError(
            f"Cannot write '{file}': {error.strerror}. Choose another place."
        ) from error
