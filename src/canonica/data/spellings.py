"""How people write numbers and gaps."""

# What is meant as a number, readable or not: "<0.5", "12 %", "(3)", "1,234.5".
NUMBER_LIKE = (
    "[<>~≤≥=($€£' ]{0,3}[-+\u2212]?[$€£]?[\\d.,' \u00a0\u202f]{0,40}\\d[.,]?"
    "(?:[eE][-+]?\\d+)?[- %$€£)]{0,3}"
)
# The mark in 2.337 or 2,337 may set off decimals or thousands.
EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"

# "None" and "-" are left out: they are often a level, or a zero.
MISSING = (
    "",
    ".",
    "NA",
    "na",
    "n.a.",
    "N.A.",
    "N/A",
    "n/a",
    "#N/A",
    "#NULL!",
    "<NA>",
    "NaN",
    "nan",
    "NULL",
)
MISSING_AMONG_NUMBERS = frozenset(
    {spelling.lower() for spelling in MISSING} | {"n.a", "#na", "#nv", "?", "missing"}
)
# These stand among numbers, but only the user knows whether they mean zero, a trace or a gap.
NOT_MEASURED = frozenset(
    {
        "-",
        "--",
        "\u2013",
        "\u2014",
        "+",
        "r",
        "x",
        "nd",
        "n.d.",
        "n/d",
        "bdl",
        "<lod",
        "<loq",
        "<dl",
    }
)
