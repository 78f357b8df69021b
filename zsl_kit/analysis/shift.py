"""Domain shift: a prototype predicted from attributes misses its class's real samples."""

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_similarity


def prototype_shift(points: np.ndarray, y: np.ndarray, prototypes: pd.DataFrame) -> pd.DataFrame:
    """Return, for each class in ``y``, how far its row of ``prototypes`` is from the mean of its points.

    ``distance`` is Euclidean. ``relative`` divides it by the root-mean-square distance of the class means
    from their centre, to compare spaces. ``angle``, in degrees, is the one to read for a model that scores by
    dot product or cosine, whose prototypes need not have the scale of its samples.
    """
    groups = pd.DataFrame(points).groupby(np.asarray(y))
    means = groups.mean()
    real, predicted = means.to_numpy(float), prototypes.loc[means.index].to_numpy(float)
    distance = np.linalg.norm(real - predicted, axis=1)
    columns = {
        "samples": groups.size(),
        "distance": distance,
        "relative": distance / (np.sqrt(real.var(0).sum()) or np.nan),
        "angle": np.degrees(np.arccos(cosine_similarity(real, predicted).diagonal().clip(-1, 1))),
    }
    return pd.DataFrame(columns).rename_axis("class")
