"""Every method, by name."""

from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.methods.direct.bilinear import ALE, SJE, DeViSE, LatEm
from zsl_kit.methods.direct.cca import CCA
from zsl_kit.methods.direct.dap import DAP
from zsl_kit.methods.direct.eszsl import ESZSL
from zsl_kit.methods.direct.indirect import IAP, ConSE
from zsl_kit.methods.direct.ridge import RidgeToAttributes, RidgeToFeatures
from zsl_kit.methods.direct.sae import SAE
from zsl_kit.methods.direct.sync import SynC
from zsl_kit.methods.generative.cada_vae import CADAVAE
from zsl_kit.methods.generative.dgdi import DGDI
from zsl_kit.methods.generative.family import CVAE, FCLSWGAN, FVAEGAN
from zsl_kit.methods.generative.gaussian import Gaussian
from zsl_kit.methods.generative.ibvae import IBVAE
from zsl_kit.methods.generative.kriging import Kriging
from zsl_kit.methods.text import NearestText, WithText
from zsl_kit.methods.transductive.base import Transductive
from zsl_kit.methods.transductive.clustering import AnchoredClustering, Clusters
from zsl_kit.methods.transductive.self_learning import SelfLearning
from zsl_kit.methods.transductive.self_training import SelfTraining

METHODS: dict[str, type[ZeroShotClassifier]] = {
    "ridge_to_attributes": RidgeToAttributes,
    "ridge_to_features": RidgeToFeatures,
    "cca": CCA,
    "dap": DAP,
    "iap": IAP,
    "conse": ConSE,
    "eszsl": ESZSL,
    "sae": SAE,
    "ale": ALE,
    "devise": DeViSE,
    "sje": SJE,
    "latem": LatEm,
    "sync": SynC,
    "gaussian": Gaussian,
    "kriging": Kriging,
    "cvae": CVAE,
    "fclswgan": FCLSWGAN,
    "fvaegan": FVAEGAN,
    "dgdi": DGDI,
    "cada_vae": CADAVAE,
    "ibvae": IBVAE,
}
WRAPPERS: dict[str, type[Transductive]] = {
    "self_training": SelfTraining,
    "self_learning": SelfLearning,
    "clustering": AnchoredClustering,
}
CLASSES = {
    cls.__name__: cls for cls in (*METHODS.values(), *WRAPPERS.values(), Clusters, NearestText, WithText)
}
