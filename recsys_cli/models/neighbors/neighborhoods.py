"""The names that the relevance models still import."""

from recsys_cli.models.neighbors.search import PAIR_BYTES as PAIR_BYTES
from recsys_cli.models.neighbors.search import search_memory


def working_memory(side: str, size: int, ratings: int) -> float:
    return search_memory(ratings)
