"""Models that score by the nearest users or items."""

from recsys_cli.models.neighbors.item_knn import ItemKnn
from recsys_cli.models.neighbors.rp3beta import Rp3Beta
from recsys_cli.models.neighbors.user_knn import UserKnn

MODELS = (UserKnn, ItemKnn, Rp3Beta)
