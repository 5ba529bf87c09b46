"""Items to vectors and neighbours.

Importing this package and `load` need numpy alone, so that a server restarts quickly. The modules
import scipy, faiss and onnxruntime inside the functions that use them.
"""

from app.features.building import build, extend
from app.features.cache import FeatureSet, load
from app.features.errors import DamagedFeatures, EncoderUnavailable
from app.features.items import Item, Items, ListItems, feature_cells
from app.features.transform import Encoded, Transform

__all__ = [
    "DamagedFeatures",
    "Encoded",
    "EncoderUnavailable",
    "FeatureSet",
    "Item",
    "Items",
    "ListItems",
    "Transform",
    "build",
    "extend",
    "feature_cells",
    "load",
]
