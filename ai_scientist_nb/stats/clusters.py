"""Cluster-robust errors: Bell and McCaffrey's CR2, with Tipton and Pustejovsky's degrees of freedom."""

import numpy as np
from scipy import linalg

from ai_scientist_nb.stats.evidence import Estimate
from ai_scientist_nb.stats.model_frame import require

MOST_NUMBERS = 50_000_000
TOO_FEW = "there are too few clusters for this test"


class Clusters:
    """The clustered errors of any fit that is least squares at its optimum. A weighted fit gives weighted rows."""

    def __init__(self, design: np.ndarray, residuals: np.ndarray, codes: np.ndarray) -> None:
        q, r = np.linalg.qr(design)
        count, width = int(codes.max()) + 1, len(r)
        require(count * width**2 <= MOST_NUMBERS, "the model has too many clusters and coefficients to hold")
        self.inverse = linalg.solve_triangular(r, np.eye(width))

        def summed(values: np.ndarray) -> np.ndarray:
            return np.stack([np.bincount(codes, values * column, count) for column in q.T], axis=1)

        # Each cluster's share of the cross-products, and the stretch that undoes its pull on the fit.
        self.shares = np.stack([summed(column) for column in q.T], axis=1)
        left, axes = np.linalg.eigh(np.eye(width) - self.shares)
        self.stretch = (axes * np.where(left > 1e-9, np.maximum(left, 1e-9) ** -0.5, 0)[:, None, :]) @ axes.mT
        self.scores = (self.stretch @ summed(residuals)[:, :, None])[:, :, 0]

    def estimate(self, row: np.ndarray, beta: np.ndarray) -> Estimate:
        """Return a weighted sum of the coefficients, with its clustered error."""
        direction = row @ self.inverse
        df = self.freedom(row[None])
        return Estimate(float(row @ beta), float(np.linalg.norm(self.scores @ direction)), df)

    def joint(self, rows: np.ndarray, beta: np.ndarray) -> tuple[float, tuple[float, float]]:
        """Return F and its degrees of freedom, by Hotelling's approximation."""
        size, freedom, scores = len(rows), self.freedom(rows), self.scores @ (rows @ self.inverse).T
        require(freedom > size - 1 and len(scores) > size, TOO_FEW)
        wald = (rows @ beta) @ np.linalg.solve(scores.T @ scores, rows @ beta)
        return wald * (freedom - size + 1) / (freedom * size), (size, freedom - size + 1)

    def freedom(self, rows: np.ndarray) -> float:
        """Return the degrees of freedom: from how the estimated covariance would vary, were the rows independent."""
        size, stretched = len(rows), self.stretch @ np.linalg.qr((rows @ self.inverse).T)[0]
        pulled = self.shares @ stretched
        own, overlap = stretched.mT @ pulled, pulled.mT @ pulled
        # The estimate is biased where one cluster alone decides a coefficient, as when a group is a single cluster.
        require(np.linalg.eigvalsh((own - overlap).sum(axis=0))[0] > 0.999, TOO_FEW)

        def products(each: np.ndarray) -> float:
            return float(np.sum(each**2) + np.sum(np.trace(each, axis1=1, axis2=2) ** 2))

        across = np.einsum("gis,gjt->isjt", pulled, pulled, optimize=True)
        between = np.einsum("isjt,itjs->", across, across) + np.einsum("isjt,isjt->", across, across)
        return size * (size + 1) / (products(own - overlap) + between - products(overlap))
