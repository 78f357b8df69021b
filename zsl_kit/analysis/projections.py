"""Seeded maps from many dimensions to two."""

import warnings

import numpy as np
from sklearn.decomposition import PCA

from zsl_kit.errors import InputError, unknown

PROJECTIONS = ("PCA", "UMAP", "t-SNE")
MIN_POINTS = 5
PCA_FIRST = 50  # dimensions left for UMAP and t-SNE to search for neighbours in
PCA_SAMPLES = 2000


def project(points: np.ndarray, method: str = "PCA", seed: int = 0) -> np.ndarray:
    """Return two coordinates for each row. The same points and seed give the same map."""
    if method not in PROJECTIONS:
        raise unknown("projection", method, PROJECTIONS)
    if method == "PCA":
        reduced = _principal(points, 2, seed)
        return np.pad(reduced, ((0, 0), (0, 2 - reduced.shape[1])))
    if len(points) < MIN_POINTS:
        raise InputError(f"{method} needs at least {MIN_POINTS} points, not {len(points)}.")
    reduced, start = _principal(points, PCA_FIRST, seed), project(points, "PCA", seed)
    if method == "t-SNE":
        from sklearn.manifold import TSNE

        start = 1e-4 * start / (start.std() or 1)
        perplexity = min(30, (len(points) - 1) / 3)
        return TSNE(perplexity=perplexity, init=start, max_iter=500, random_state=seed).fit_transform(reduced)
    return _umap(reduced, start, seed)


def _umap(points: np.ndarray, start: np.ndarray, seed: int) -> np.ndarray:
    import torch
    from sklearn.neighbors import NearestNeighbors

    # Exact neighbours are quicker, at these sizes, than compiling UMAP's approximate search.
    k = min(15, len(points) - 1)
    distances, neighbours = NearestNeighbors(n_neighbors=k).fit(points).kneighbors(points)
    threads = torch.get_num_threads()
    try:
        from umap import UMAP  # takes many seconds, so only on request

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "precomputed_knn")  # says that new points cannot be added later
            warnings.filterwarnings("ignore", "compatibility_layout")  # a setting that older versions lack
            umap = UMAP(k, init=start, precomputed_knn=(neighbours, distances), n_jobs=1, random_state=seed)
            return umap.fit_transform(points)
    except ImportError as error:
        raise InputError(f"UMAP could not be imported ({error}). Reinstall umap-learn to use it.") from error
    finally:
        torch.set_num_threads(
            threads
        )  # numba resets the count that they share, and a fit's digits depend on it


def _principal(points: np.ndarray, n: int, seed: int) -> np.ndarray:
    sample = points[:: 1 + len(points) // PCA_SAMPLES]
    if len(points) < 2 or not np.ptp(sample, axis=0).any():
        return np.zeros((len(points), 1))
    return (
        PCA(min(n, *sample.shape), svd_solver="randomized", random_state=seed).fit(sample).transform(points)
    )
