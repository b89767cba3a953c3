"""Example data. NOTICE, beside this file, gives the sources and licences."""

from importlib.resources import files

import pandas as pd


def load_diabetes() -> pd.DataFrame:
    """Four body and six blood measurements of 442 diabetes patients (Efron et al. 2004)."""
    with files(__name__).joinpath("diabetes.csv").open("rb") as file:
        return pd.read_csv(file)
