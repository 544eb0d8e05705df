"""A result folder's splits, judgements and lists, as files for other tools."""

import re
import tempfile
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys_cli.data.loading import load
from recsys_cli.data.prepared import Prepared
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.evaluation.evaluator import Evaluator
from recsys_cli.evaluation.settings import Evaluation
from recsys_cli.experiment.study import FRAME_FILE
from recsys_cli.results.escape import file_names
from recsys_cli.results.folder import Results
from recsys_cli.results.storage import first, ids, pieces
from recsys_cli.support import threads
from recsys_cli.support.cache import Cache
from recsys_cli.support.console import log
from recsys_cli.support.digest import file_digest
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
        results.read(
            "recommendations.parquet", lambda path: _write_runs(results, path, trec, Path(scratch))
        )
        moves = {p: out / p.relative_to(scratch) for p in Path(scratch).rglob("*") if p.is_file()}
        for new, target in moves.items():
            if target.exists() and file_digest(target) != file_digest(new):
                raise InputError(f"{target} exists and differs. Remove it, or change --out.")
        for new, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            new.replace(target)


def _write_splits(results: Results, trec: bool, out: Path) -> None:
    config = results.config
    if FRAME_FILE in results.manifest["files"]:
        config["dataset"] = config["dataset"] | {"path": results.folder / FRAME_FILE}
    dataset, splitting = Dataset(**config["dataset"]), Splitting(**config["split"])
    data = Prepared(*load(dataset, splitting, Cache()), dataset, splitting, config["seed"])
    for number, (split, recorded) in enumerate(zip(data.splits(), results.manifest["splits"]), 1):
        if split.fingerprint != recorded["hash"]:
            raise InputError(
                f"The data has changed since {results.folder} was written. Run it again."
            )
        (folder := out / f"split-{number}").mkdir()
        _append(folder / "train.tsv", split.train.to_table(), trec=False)
        _append(folder / "test.tsv", split.test.to_table(), trec=False)
        evaluator = Evaluator(split, dataset.threshold, Evaluation(**config["evaluation"]))
        _append(folder / ("qrels.txt" if trec else "qrels.tsv"), _judgements(evaluator, trec), trec)


def _judgements(evaluator: Evaluator, trec: bool) -> pa.Table:
    """The gains of the evaluated users' test ratings."""
    train, test = evaluator.split.train, evaluator.split.test.ratings
    weights = np.maximum(test.data.astype(float) - evaluator.feedback.threshold, 0)
    gains = weights if evaluator.evaluation.gain == "linear" else (weights > 0).astype(float)
    if evaluator.evaluation.gain == "exponential":
        gains = np.exp2(np.minimum(weights, 1000)) - 1
    keep = np.isin(test.row_indices(), evaluator.users)
    # trec_eval counts only judged users, so one without test ratings gets a judgement of 0.
    unjudged = evaluator.users[test.lengths[evaluator.users] == 0]
    users = np.concatenate([test.row_indices()[keep], unjudged])
    items = np.concatenate(
        [test.indices[keep], train.ratings.indices[train.ratings.indptr[unjudged]]]
    )
    gains = np.concatenate([gains[keep], np.zeros(len(unjudged))])
    user, item = ids(users, train.user_ids), ids(items, train.item_ids)
    if not trec:
        return pa.table({"user": user, "item": item, "gain": gains})
    return pa.table(
        {"user": user, "0": np.zeros(len(user), int), "item": item, "gain": _whole(gains)}
    )


def _whole(gains: np.ndarray) -> np.ndarray:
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


def _write_runs(results: Results, source: Path, trec: bool, out: Path) -> None:
    names = file_names(results.labels)

    def path_of(label: str, split: int) -> Path:
        return out / f"split-{split}" / "runs" / f"{names[label]}.{'run' if trec else 'tsv'}"

    for split in range(1, len(results.manifest["splits"]) + 1):
        (out / f"split-{split}" / "runs").mkdir()
        for label in names:
            path_of(label, split).touch()
    depth = Evaluation(**results.config["evaluation"]).depth
    for piece in pieces(source):
        label, table = first(piece, "model"), piece.select(["user", "item", "rank", "score"])
        if trec:  # trec_eval sorts by score and breaks ties its own way, so scores follow ranks.
            constant = [
                ids(np.zeros(len(piece)), pa.array([text])) for text in ("Q0", names[label])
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
