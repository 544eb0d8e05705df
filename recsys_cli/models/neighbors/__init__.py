"""Models that score by the nearest users or items."""

from recsys_cli.models.neighbors.knn import ItemKnn, Rp3Beta, UserKnn

MODELS = (UserKnn, ItemKnn, Rp3Beta)
