"""Write a file whole or not at all, and never over a file that was read as data."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from canonica.errors import FileError

_PICTURE_NAME = re.compile(r"figure-\d+-[0-9a-f]{8}\.png")
_FIGURE_SUFFIXES = (".pdf", ".svg", ".png", ".tif", ".tiff", ".eps", ".jpg")
_inputs: set[Path] = set()


def protect_input(path: Path) -> None:
    _inputs.add(path.resolve())


def checked_destination(path: str | PathLike[str], suffixes: Collection[str]) -> Path:
    file = Path(path).expanduser()
    try:
        if _is_input(file):
            problem = "it is an input file. Choose another name"
        elif file.suffix.lower() not in suffixes:
            problem = f"the name must end in {' or '.join(suffixes)}"
            if ".html" in suffixes and file.suffix.lower() in _FIGURE_SUFFIXES:
                problem += (
                    ". For the figures as PDF, SVG, PNG or TIFF, use --figures FOLDER "
                    "(save_figures in Python)"
                )
        elif file.is_dir():
            problem = "it is a folder. Give a file name"
        elif not file.parent.is_dir():
            problem = f"there is no folder '{file.parent}'. Create it first"
        else:
            return file
    except OSError as error:
        problem = str(error.strerror)
    raise FileError(f"Cannot write '{file}': {problem}.")


def checked_folder(path: str | PathLike[str]) -> Path:
    """It need not exist yet, but its parent must."""
    folder = Path(path).expanduser()
    with _writing(folder):
        if folder.exists() and not folder.is_dir():
            raise FileError(f"Cannot write into '{folder}': it is a file. Give a folder.")
        if not folder.parent.is_dir():
            raise FileError(f"There is no folder '{folder.parent}'. Create it first.")
    return folder


def save_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Every name is checked before any file is written."""
    with _writing(folder):
        folder.mkdir(exist_ok=True)
    for file in [checked_destination(folder / name, [Path(name).suffix]) for name in files]:
        save(file, files[file.name])


def save(file: Path, content: str | bytes) -> None:
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    with drafting(file) as draft:
        draft.write_bytes(content)


@contextmanager
def drafting(file: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `file` if all goes well."""
    target = file.resolve()
    with (
        _writing(file),
        tempfile.TemporaryDirectory(dir=target.parent, prefix=".canonica-") as folder,
    ):
        draft = Path(folder, "draft")
        yield draft
        if target.exists():
            shutil.copymode(target, draft)  # a private file stays private
        draft.replace(target)


def picture_name(number: int, png: bytes) -> str:
    """Named after its content, so that a new picture never replaces one that is still in use."""
    return f"figure-{number}-{hashlib.sha256(png).hexdigest()[:8]}.png"


def save_with_pictures(file: Path, text: str, folder: Path, pictures: Mapping[str, bytes]) -> None:
    """The text goes last: until it is in place, an earlier report keeps all its pictures."""
    with _writing(folder):
        had_folder = folder.is_dir()
        earlier = {own.name for own in folder.glob("*") if _PICTURE_NAME.fullmatch(own.name)}
    unused = pictures.keys() - earlier
    try:
        for name in unused:
            with _writing(folder):
                folder.mkdir(exist_ok=True)
            save(folder / name, pictures[name])
        save(file, text)
        unused = earlier - pictures.keys()
    finally:
        with suppress(OSError):
            for name in unused:
                if not _is_input(folder / name):
                    (folder / name).unlink(missing_ok=True)
            if not had_folder:
                folder.rmdir()  # only if it is empty


def _is_input(file: Path) -> bool:
    return file.exists() and any(other.exists() and file.samefile(other) for other in _inputs)


@contextmanager
def _writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(
            f"Cannot write '{file}': {error.strerror}. Choose another place."
        ) from error
