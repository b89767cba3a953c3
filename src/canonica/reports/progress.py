"""A progress bar, for runs that last over a second in a terminal or notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY_SECONDS = 1.0


@contextmanager
def progress(title: str, total: int | None, unit: str = "it") -> Iterator[Callable[[int], object]]:
    if not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        yield lambda count: None
        return

    from tqdm import tqdm

    units = {"unit": unit, "unit_scale": unit == "B"}
    with tqdm(desc=title, total=total, delay=DELAY_SECONDS, leave=False, **units) as bar:
        yield bar.update
