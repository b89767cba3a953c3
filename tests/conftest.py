import shlex
from dataclasses import dataclass

import pytest

from canonica.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def text(self):
        """What was printed, with the line breaks of wrapped paragraphs undone."""
        return " ".join(self.out.split())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(line):
        code = main(shlex.split(line))
        return Outcome(code, *capsys.readouterr())

    return run
