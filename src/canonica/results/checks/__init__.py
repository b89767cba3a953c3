"""The results of the checks of missing values and assumptions."""
