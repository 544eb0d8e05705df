"""Which settings share a pass, and how much memory that takes."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from recsys_cli.models.base import Model, own_seed, weights_for
from recsys_cli.models.registry import version_of
from recsys_cli.support import memory
from recsys_cli.support.digest import digest

BASE_BYTES = 300e6
RATING_BYTES = 28
LIST_BYTES = 16
"""For each place in a list: an item and a score, and a share of the blocks in flight."""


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


def passes(models: Iterable[Model], size: Size) -> list[dict[str, Model]]:
    """The distinct models by family, and in each by identity.

    A family is cut in pieces if its lists and working arrays would crowd the memory.
    """
    families: dict[Hashable, dict[str, Model]] = {}
    for model in models:
        families.setdefault(family_of(model), {}).setdefault(identity(model), model)
    room = memory.installed() / 4

    def pieces(names: list[str], family: dict[str, Model]) -> list[dict[str, Model]]:
        members = [family[name] for name in names]
        alone = max(model.working_memory(size.users, size.items, size.ratings) for model in members)
        if len(names) == 1 or _pass_memory(members, size) - alone <= room:
            return [dict(zip(names, members))]
        half = len(names) // 2
        return pieces(names[:half], family) + pieces(names[half:], family)

    return [piece for family in families.values() for piece in pieces(list(family), family)]


def _pass_memory(models: list[Model], size: Size) -> float:
    working = models[0].family_memory(models, size.users, size.items, size.ratings)
    return working + len(models) * size.list_bytes


def peak_memory(models: Iterable[Model], size: Size) -> float:
    """An estimate in bytes for one pass, data included."""
    data = BASE_BYTES + RATING_BYTES * size.ratings
    return data + _pass_memory(list(models), size) + 2 * size.list_bytes
