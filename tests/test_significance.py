"""p-values: their tails against high precision, and their error rates by simulation."""

import math

import mpmath
import numpy as np
import pytest
from scipy import integrate

import canonica as cn
from canonica.inference.largest_root import largest_root_log_tail
from canonica.inference.tails import chi2_log_tail, f_log_tail

from error_rates import SETTINGS, rejection_rates
from helpers import close, related_sets


@pytest.mark.parametrize(
    "name",
    [
        "n = 30, 10 + 2",
        "n = 50, 6 + 6, 10 covariates",
        "n = 60, 4 + 3, analytic weights",
        "n = 60, 4 + 4, second function, r1 = 0.9",
    ],
)
def test_error_rates(name):
    assert rejection_rates(SETTINGS[name], runs=500).between(0.02, 0.08).all()


@pytest.mark.parametrize(
    ("f", "df1", "df2"), [(3, 4, 20), (900, 12, 3000.5), (1e9, 1, 400), (40, 400, 1e4)]
)
def test_f_tail(f, df1, df2):
    with mpmath.workdps(50):
        x = mpmath.mpf(df2) / (df2 + df1 * mpmath.mpf(f))
        expected = mpmath.log(mpmath.betainc(df2 / 2, df1 / 2, 0, x, regularized=True))
    close(f_log_tail(f, df1, df2), expected, 1e-11)


@pytest.mark.parametrize(("chi2", "df"), [(3, 4), (2000, 1), (1e6, 2500), (1500, 6)])
def test_chi_square_tail(chi2, df):
    with mpmath.workdps(50):
        expected = mpmath.log(mpmath.gammainc(df / 2, chi2 / 2, mpmath.inf, regularized=True))
    close(chi2_log_tail(chi2, df), expected, 1e-11)


def test_tiny_p_values_are_not_zero():
    x, y = related_sets(20_000)
    fit = cn.cancor(x, y)
    assert (fit.multivariate_tests["p"] > 0).all()
    assert fit.multivariate_tests["log10_p"].between(-1e6, -1000).all()
    assert (fit.sequential_tests[["rao_p", "bartlett_p", "bartlett_lawley_p"]] > 0).all(axis=None)
    assert "p < 1e-300" in fit.summary()


def test_bartlett_lawley_by_hand():
    fit = cn.cancor(*related_sets())
    r = fit.correlations
    multiplier = 80 - 1 - (4 + 3 + 1) / 2 - 2 + 1 / r[0] ** 2 + 1 / r[1] ** 2
    close(
        fit.sequential_tests.loc["CV3", "bartlett_lawley_chi2"], -multiplier * np.log(1 - r[2] ** 2)
    )


def roy_p(r, p, q, n):
    return math.exp(largest_root_log_tail(r, 1 - r**2, p, q, n))


@pytest.mark.parametrize(
    ("r", "q", "n"), [(0.5, 2, 30), (0.9, 5, 12), (0.3, 7, 500), (0.8, 3, 200), (0.99, 3, 6)]
)
def test_roy_against_direct_integration_of_two_roots(r, q, n):
    def density(low, high):
        weight = (math.sin(low) * math.sin(high)) ** (q - 2) * (math.cos(low) * math.cos(high)) ** (
            n - 3 - q
        )
        return weight * (math.sin(high) ** 2 - math.sin(low) ** 2)

    def mass(start):
        return integrate.dblquad(
            density, start, math.pi / 2, 0, lambda high: high, epsabs=0, epsrel=1e-9
        )[0]

    close(roy_p(r, 2, q, n), mass(math.asin(r)) / mass(0), 1e-5)


@pytest.mark.parametrize(("p", "q", "n"), [(3, 3, 10), (5, 12, 40), (20, 20, 45), (7, 4, 3000)])
def test_roy_against_simulated_quantiles(p, q, n):
    rng = np.random.default_rng(0)
    # Bartlett's decomposition draws the error matrix without drawing the rows.
    runs, error_df = 10_000, n - 1 - q
    root = np.tril(rng.standard_normal((runs, p, p)), -1)
    root[:, range(p), range(p)] = np.sqrt(rng.chisquare(error_df - np.arange(p), (runs, p)))
    largest = np.linalg.norm(
        np.linalg.solve(root, rng.standard_normal((runs, p, q))), 2, axis=(1, 2)
    )
    for level in (0.5, 0.05):
        r = np.quantile(largest / np.hypot(1, largest), 1 - level)
        assert abs(roy_p(r, p, q, n) - level) < 4 * math.sqrt(level * (1 - level) / runs)


@pytest.mark.parametrize(
    ("p", "q", "n"), [(2, 2, 5), (3, 9, 13), (50, 50, 10**6), (200, 300, 600), (4, 4, 10**11)]
)
def test_roy_falls_steadily_over_the_whole_range(p, q, n):
    correlations = np.concatenate([np.geomspace(1e-9, 0.5, 30), 1 - np.geomspace(0.4, 1e-9, 15)])
    log_p = np.array([largest_root_log_tail(r, (1 - r) * (1 + r), p, q, n) for r in correlations])
    assert np.isfinite(log_p).all()
    assert (np.diff(log_p) < 1e-6).all()
    assert abs(log_p[0]) < 1e-5
