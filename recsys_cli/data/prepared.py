"""The data of one experiment: loaded, filtered and ready to split."""

from collections.abc import Iterator

import pyarrow as pa

from recsys_cli.data.filters import k_core, shuffle_users
from recsys_cli.data.interactions import Interactions
from recsys_cli.data.loading import LoadReport, load
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import Split, count_splits, cut, held_out_masks, without_overlap
from recsys_cli.kernels.sparse import totals
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import counted, log
from recsys_cli.support.digest import digest
from recsys_cli.support.errors import InputError


class Prepared:
    def __init__(
        self,
        parts: list[Interactions],
        account: LoadReport,
        dataset: Dataset,
        splitting: Splitting,
        seed: int,
    ) -> None:
        """Takes over the list `parts`."""
        self._parts, self.account, self._splitting, self._seed = parts, account, splitting, seed
        self._given = splitting.method == "given"
        if self._given:
            self._drop_overlap()
        if max(dataset.min_user_ratings, dataset.min_item_ratings) > 1:
            self._filter(dataset)
        if dataset.shuffle:
            parts[0] = shuffle_users(parts[0], seed)
            self._count("after_shuffle")
        self.user_ids, self.item_ids = self._parts[0].user_ids, self._parts[0].item_ids
        self.size = sum(map(len, self._parts[:2]))
        self.count = len(self._parts) // 2 if self._given else count_splits(splitting)
        self.fingerprint = digest(*(part.fingerprint() for part in self._parts))

    def describe(self) -> str:
        counts = (self.size, "rating"), (len(self.user_ids), "user"), (len(self.item_ids), "item")
        return ", ".join(counted(*count) for count in counts)

    def splits(self, again: bool = False) -> Iterator[Split]:
        """Unless they are wanted `again`, the whole is let go once its last split is cut."""
        parts = list(self._parts) if again else self._parts
        if self._given:
            while parts:
                yield Split(parts.pop(0), parts.pop(0))
            return
        masks = held_out_masks(parts[0], self._splitting, self._seed)
        for _ in range(self.count - 1):
            yield cut(parts[0], next(masks))
        last = [cut(parts.pop(), next(masks))]
        del masks
        yield last.pop()

    def _count(self, step: str) -> None:
        self.account.rows[step] = sum(map(len, self._parts))

    def _drop_overlap(self) -> None:
        parts, before = self._parts, sum(map(len, self._parts))
        parts[1::2] = [without_overlap(*pair).test for pair in zip(parts[::2], parts[1::2])]
        dropped = self.account.rows["dropped_from_test"] = before - sum(map(len, parts))
        if dropped:
            log.warning(f"Dropped {counted(dropped, 'test rating')} whose pair is in train too.")

    def _filter(self, dataset: Dataset) -> None:
        """With given files, training ratings alone decide which users and items stay."""
        parts, minimums = self._parts, (dataset.min_user_ratings, dataset.min_item_ratings)
        parts[::2] = [k_core(part, *minimums) for part in parts[::2]]
        if not all(map(len, parts[::2])):
            raise InputError(
                "No rating is left after filtering. "
                "Lower `dataset.min_user_ratings` or `dataset.min_item_ratings`."
            )
        for n in range(1, len(parts), 2):
            train, test = parts[n - 1].ratings, parts[n].ratings
            items = totals(train.indices, train.width) > 0
            parts[n] = parts[n].select(
                (train.lengths > 0)[test.row_indices()] & items[test.indices]
            )
        if not self._given:
            parts[0] = parts[0].compact()
        self._count("after_k_core")


def prepare(
    dataset: Dataset,
    splitting: Splitting,
    seed: int,
    cache: Cache,
    frame: pa.Table | None = None,
    times: bool = False,
) -> Prepared:
    """Load and filter the data. `times` asks for times even if the split does not need them."""
    return Prepared(*load(dataset, splitting, cache, frame), dataset, splitting, seed)
