"""A result folder's splits, candidates, judgements and lists, as files for other tools."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recsys_cli.data.interactions import pair_keys
from recsys_cli.data.prepared import prepare
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.data.splits import with_validation
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation, name_and_cutoff
from recsys_cli.kernels.sparse import take_rows
from recsys_cli.results.escape import file_names
from recsys_cli.results.folder import FRAME_FILE, Results
from recsys_cli.results.storage import first
from recsys_cli.support import threads
from recsys_cli.support.arrow import ids
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log
from recsys_cli.support.digest import digest, file_digest
from recsys_cli.support.errors import InputError

MAX_SCALE = 1000


def export(results: Results, layout: str, out: Path) -> None:
    """Write `out/split-N/`. The splits are cut again from the data, and checked by their hashes."""
    trec = layout == "trec"
    try:
        out.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot write to {out} ({error.strerror}). Change --out.") from None
    with tempfile.TemporaryDirectory(prefix=".recsys-", dir=out) as scratch, threads.using(None):
        _write_splits(results, trec, Path(scratch))
        _write_runs(results, trec, Path(scratch))
        moves = {p: out / p.relative_to(scratch) for p in Path(scratch).rglob("*") if p.is_file()}
        for new, target in moves.items():
            if target.exists() and file_digest(target) != file_digest(new):
                raise InputError(f"{target} exists and differs. Remove it, or change --out.")
        for new, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            new.replace(target)


def _write_splits(results: Results, trec: bool, out: Path) -> None:
    for evaluator in _evaluators(results):
        (folder := out / f"split-{evaluator.number}").mkdir()
        for name, part in evaluator.split.parts.items():
            _append(folder / f"{name}.tsv", part.to_table(), trec=False)
        _append(folder / ("qrels.txt" if trec else "qrels.tsv"), _qrels(evaluator, trec), trec)
        _write_candidates(evaluator, folder)


def _evaluators(results: Results) -> Iterator[Evaluator]:
    """The evaluator of each split, made again from the data."""
    config, record = results.config, results.record
    stored = {"path": results.folder / FRAME_FILE} if FRAME_FILE in record.files else {}
    dataset, splitting = Dataset(**config["dataset"] | stored), Splitting(**config["split"])
    protocol = config["evaluation"] | {"metrics": [f"P@{_depth(results)}"]}
    format_1 = record.format_version == 1
    if format_1 and protocol["users"] == "with-relevant":
        protocol.setdefault("cold_users", "include")
    cause = f"The data has changed since {results.folder} was written"
    if format_1 and (splitting.by_time or (dataset.has_minimums and not splitting.at_random)):
        cause = (
            f"The splits of {results.folder} cannot be cut again. It was written by a release "
            "that merged, filtered or broke ties by other rules, unless its data has changed"
        )
    splits = prepare(dataset, splitting, config["seed"], Cache()).splits()
    for number, (split, recorded) in enumerate(zip(splits, record.splits), 1):
        if split.fingerprint != recorded.hash:
            split = with_validation(split)  # A grid search may have refitted on that part.
        if split.fingerprint != recorded.hash:
            raise InputError(f"{cause}. Run it again.")
        evaluation = Evaluation(**protocol)
        evaluator = Evaluator(split, dataset.threshold, evaluation, config["seed"], number)
        if recorded.candidates and recorded.candidates != digest(*evaluator.candidates):
            raise InputError(
                f"The candidates have changed since {results.folder} was written. Run it again."
            )
        yield evaluator


def _depth(results: Results) -> int:
    return max(name_and_cutoff(metric)[1] for metric in results.config["evaluation"]["metrics"])


def _write_candidates(evaluator: Evaluator, folder: Path) -> None:
    """Each user's own candidates, or else the items that are candidates for all."""
    data, candidates = evaluator.split.train, evaluator.candidates
    if not candidates.added:
        items = ids(np.flatnonzero(candidates.common), data.item_ids)
        _append(folder / "items.tsv", pa.table({"item": items}), trec=False)
        return
    users = np.repeat(np.arange(data.shape[0], dtype=np.int32), np.diff(candidates.indptr))
    pairs = {"user": ids(users, data.user_ids), "item": ids(candidates.exceptions, data.item_ids)}
    _append(folder / "candidates.tsv", pa.table(pairs), trec=False)


def _qrels(evaluator: Evaluator, trec: bool) -> pa.Table:
    """The evaluated users' test ratings, with a gain of 0 for those that are not relevant."""
    split, users, judged = evaluator.split, evaluator.users, evaluator.judgements.gains
    test, shown = take_rows(split.test.ratings, users), split.shown.ratings
    gains = np.zeros(len(test.indices))
    gains[np.searchsorted(pair_keys(test), pair_keys(judged))] = judged.data
    # trec_eval counts only judged users, so one without test ratings gets a judgement of 0.
    unjudged = users[test.lengths == 0]
    user = ids(np.append(users[test.row_indices()], unjudged), split.test.user_ids)
    item = ids(np.append(test.indices, shown.indices[shown.indptr[unjudged]]), split.test.item_ids)
    gains = np.append(gains, np.zeros(len(unjudged)))
    if not trec:
        return pa.table({"user": user, "item": item, "gain": gains})
    return pa.table(
        {"user": user, "0": np.zeros(len(user), int), "item": item, "gain": _whole(gains)}
    )


def _whole(gains: NDArray[np.float64]) -> NDArray[np.int64]:
    """trec_eval takes whole numbers. Scaling all gains alike changes no metric."""
    distinct = np.unique(gains)
    if distinct[-1] * MAX_SCALE >= 2**62:
        raise InputError("The gains are too large for TREC's format. Use --format tsv.")
    for scale in range(1, MAX_SCALE + 1):
        if np.allclose(distinct * scale, np.rint(distinct * scale), rtol=1e-12, atol=0):
            break
    else:
        log.warning(
            f"Gains are rounded to 1/{MAX_SCALE}, so trec_eval's nDCG will differ slightly."
        )
    return np.maximum(np.rint(gains * scale), gains > 0).astype(np.int64)


def _write_runs(results: Results, trec: bool, out: Path) -> None:
    names = file_names(results.labels)

    def path_of(label: str, split: int) -> Path:
        return out / f"split-{split}" / "runs" / f"{names[label]}.{'run' if trec else 'tsv'}"

    for split in range(1, len(results.record.splits) + 1):
        (out / f"split-{split}" / "runs").mkdir()
        for label in names:
            path_of(label, split).touch()
    depth = _depth(results)
    for piece in results.pieces("recommendations.parquet"):
        label, table = first(piece, "model"), piece.select(["user", "item", "rank", "score"])
        if trec:  # trec_eval sorts by score and breaks ties its own way, so scores follow ranks.
            constant = [
                ids(np.zeros(len(piece), np.int32), pa.array([text]))
                for text in ("Q0", names[label])
            ]
            columns = piece["user"], constant[0], piece["item"], piece["rank"]
            table = pa.table(
                [*columns, pc.subtract(depth + 1, piece["rank"]), constant[1]], list("012345")
            )
        _append(path_of(label, first(piece, "split")), table, trec)


def _append(path: Path, table: pa.Table, trec: bool) -> None:
    """Blanks in TREC's ids are written as %20; tabs and quotes in TSV's are quoted."""

    def spelled(text: str) -> str:
        if trec:
            return re.sub(r"[\s%]", lambda match: quote(match[0]), text)
        return '"' + text.replace('"', '""') + '"' if re.search(r'["\t\r]', text) else text

    columns = []
    for column in table.combine_chunks().columns:
        column = column.combine_chunks()
        if pa.types.is_dictionary(column.type):
            names = pa.array(map(spelled, column.dictionary.to_pylist()), pa.string())
            column = pa.DictionaryArray.from_arrays(column.indices, names)
        columns.append(column)
    with path.open("ab") as file:
        if not trec and not file.tell():
            file.write("\t".join(table.column_names).encode() + b"\n")
        for start in range(0, len(table), 1 << 20):
            cells = [column.slice(start, 1 << 20).cast(pa.string()) for column in columns]
            lines = pc.binary_join_element_wise(*cells, " " if trec else "\t")
            whole = pa.ListArray.from_arrays([0, len(lines)], lines)
            file.write(pc.binary_join(whole, "\n")[0].as_buffer().to_pybytes() + b"\n")
