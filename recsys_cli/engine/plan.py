"""Which settings share a pass, and how much memory that takes."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from recsys_cli.models.base import Model, own_seed, weights_for
from recsys_cli.models.registry import version_of
from recsys_cli.support import memory
from recsys_cli.support.digest import digest

BASE_BYTES = 300e6
RATING_BYTES = 28
LIST_BYTES = 24
"""For each place in a list: an item and a score, held twice while blocks are joined."""


class Size(NamedTuple):
    users: int
    items: int
    ratings: int
    depth: int

    @property
    def list_bytes(self) -> int:
        return LIST_BYTES * self.users * min(self.depth, self.items)


def identity(model: Model) -> str:
    """Equal for models that must give the same lists."""
    return digest(model.name, model.resolved(), version_of(model))


def family_of(model: Model) -> Hashable:
    """Equal for models that share one pass."""
    return model.family(), weights_for(model), own_seed(model)


def passes(models: Iterable[Model], size: Size) -> list[list[Model]]:
    """The distinct models by family. A family whose lists would crowd memory is cut in pieces."""
    families: dict[Hashable, dict[str, Model]] = {}
    for model in models:
        families.setdefault(family_of(model), {}).setdefault(identity(model), model)
    most = max(1, memory.installed() // 4 // size.list_bytes)
    members = [list(family.values()) for family in families.values()]
    return [family[at : at + most] for family in members for at in range(0, len(family), most)]


def peak_memory(models: list[Model], size: Size) -> float:
    """An estimate for one pass, data included."""
    working = models[0].family_memory(models, size.users, size.items, size.ratings)
    return BASE_BYTES + RATING_BYTES * size.ratings + working + (len(models) + 2) * size.list_bytes
