"""Kernel canonical correlation: the canonical ridge on each set's kernel principal components."""

from dataclasses import dataclass, replace

import numpy as np

from canonica.arrays import FloatArray
from canonica.methods.penalized import Side
from canonica.methods.ridge import Ridge
from canonica.methods.spectra import eigenpairs, gram_side, principal_side


@dataclass(frozen=True)
class Similarities:
    """A kernel between any rows and some landmarks."""

    kind: str
    gamma: float
    degree: int
    landmarks: FloatArray
    means: FloatArray | float = 0.0

    def __call__(self, rows: FloatArray) -> FloatArray:
        values = rows @ self.landmarks.T
        if self.kind == "polynomial":
            values = (self.gamma * values + 1) ** self.degree
        else:
            values -= np.vecdot(rows, rows)[:, None] / 2
            values -= np.vecdot(self.landmarks, self.landmarks) / 2
            np.exp(2 * self.gamma * values.clip(max=0), out=values)
        values -= self.means
        return values


@dataclass(frozen=True)
class KernelRidge(Ridge):
    kinds: tuple[str, str] = ("rbf", "rbf")
    gammas: tuple[float | None, float | None] = (None, None)
    degree: int = 2
    n_landmarks: int | None = None
    seed: int = 0

    def side(self, cleaned: FloatArray, which: int) -> Side:
        if self.kinds[which] == "linear":
            return self._linear(cleaned)
        n = len(cleaned)
        gamma = self.gammas[which] or usual_gamma(cleaned)
        kernel = Similarities(self.kinds[which], gamma, self.degree, cleaned)
        is_exact = self.n_landmarks is None or self.n_landmarks >= n
        if not is_exact:
            # Landmarks stand out from the other rows, so shared ones would relate the sets.
            rng = np.random.default_rng([self.seed, which, n])
            kernel = replace(kernel, landmarks=cleaned[rng.permutation(n)[: self.n_landmarks]])
        values = kernel(cleaned)
        means = values.mean(axis=0)
        values -= means
        if is_exact:
            side = gram_side(values - values.mean(axis=1, keepdims=True))
            steps = (side.steps[0] - side.steps[0].mean(axis=0),)
        else:  # Nyström's features (Williams and Seeger 2001)
            squares, vectors = eigenpairs(kernel(kernel.landmarks))
            root = vectors / np.sqrt(squares)
            side = principal_side(values @ root)
            steps = (root @ side.steps[0],)
        return replace(side, steps=steps, features=replace(kernel, means=means))


def usual_gamma(centred: FloatArray) -> float:
    """One over the mean squared distance between two rows."""
    spread = 2 * float(np.vdot(centred, centred)) / (len(centred) - 1)
    return 1 / spread if spread else 1.0
