"""JSON Lines, workbooks, Matrix Market, DataFrames, side files and imported runs."""

import gzip
import io
import json
import subprocess
import sys
import uuid
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from helpers import read, rows_of, run, write_config

from recsys_cli import InputError
from recsys_cli.data.loading import load
from recsys_cli.data.read.companions import read_labels, read_lists, read_numbers
from recsys_cli.data.read.frames import frame_to_table
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.support.cache import Cache

COLUMNS = {"user": [7, 8, 8], "item": ["a", "a", "é"], "rating": [4.5, 2.5, 1.0]}
ROWS = [("7", "a", 4.5), ("8", "a", 2.5), ("8", "é", 1.0)]
LINES = "".join(json.dumps(dict(zip(COLUMNS, row))) + "\n" for row in zip(*COLUMNS.values()))


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace(": 7", ': "7"').replace("2.5", '"2.5"'),
        LINES.replace(": 8", ": 8.0", 1),
        LINES.replace("}", ', "images": [{"a": "]"}]}', 1).replace("1.0}", '1, "images": 3}'),
        LINES.replace("\\u00e9", "e\\u0301"),
    ],
)
def test_json_lines_whatever_their_types(text):
    assert read(text, "r.json") == ROWS


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"user": 9, "item": "b"}', "the rating is missing"),
        ('{"user": null, "item": "b", "rating": 1}', "the user is missing"),
        ('{"user": 9, "item": "b", "rating": [1]}', "`rating` holds a list"),
        ('{"user": [9], "item": "b", "rating": 1', "this is not a JSON object"),
        ("[1]", "this is not a JSON object"),
        ('{"x": ' + "[" * 100_000 + "]" * 100_000 + "}", ".*deeper than 100 levels"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("above", [1, 100])
def test_a_bad_json_line_is_named(line, message, above):
    with pytest.raises(InputError, match=f"line {3 * above + 1}: {message}"):
        read(LINES * above + line, "r.jsonl")


def workbook(sheets, first_row=0):
    with xlsxwriter.Workbook("r.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for n, row in enumerate(rows):
                sheet.write_row(first_row + n, 1, row)


def test_workbooks():
    table = [list(COLUMNS), *zip(*COLUMNS.values())]
    workbook({"Cover": [["Our ratings"]], "Data": [["Title"], *table]}, first_row=2)
    assert read(name="r.xlsx") == ROWS
    workbook({"Data": [*table, [9, "two\nlines", 1], [9, "b", "good"]]}, first_row=2)
    with pytest.raises(InputError, match="line 8: the rating `good`"):
        read(name="r.xlsx")
    workbook({"Old": table, "New": [["user", "item", "date"], [1, "007", datetime(2020, 1, 2)]]})
    with pytest.raises(InputError, match=r"`Old`.*`New`.*dataset\.sheet"):
        read(name="r.xlsx")
    assert read(name="r.xlsx", sheet="New", method="temporal") == [("1", "007", 1, 1_577_923_200)]


def test_sizes_past_the_limits_are_refused(monkeypatch):
    with xlsxwriter.Workbook("r.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1), sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="50,000,000 cells"):
        read(name="r.xlsx")
    monkeypatch.setattr("recsys_cli.data.read.source.FREE_BYTES", 0)
    rows = b"1,1\n" * 1_000_000
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("r.csv", rows)
    files = {"r.zip": packed.getvalue(), "r.xlsx": packed.getvalue(), "r.gz": gzip.compress(rows)}
    for name, content in files.items():
        with pytest.raises(InputError, match="more than 500 times its size"):
            read(content, name)


def test_matrix_market():
    banner = "%%MatrixMarket matrix "
    mirrored = read(f"{banner}coordinate pattern symmetric\n3 3 1\n3 1\n")
    assert mirrored == [("1", "3", 1), ("3", "1", 1)]
    assert read(f"{banner}array real general\n2 2\n0\n4\n3\n0\n") == [("1", "2", 3), ("2", "1", 4)]
    for body, cause in [("2 2 99999999999\n1 1 1\n", "announces"), ("2 2 1\n3 1 1\n", "Line 3")]:
        with pytest.raises(InputError, match=cause):
            read(f"{banner}coordinate real general\n{body}")


def from_frame(frame, **dataset):
    return rows_of(load(Dataset(**dataset), Splitting(), Cache(), frame_to_table(frame)).whole)


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"item": pl.Categorical, "rating": pl.Float32}),
        pa.table(COLUMNS),
        pd.DataFrame(COLUMNS).set_index(["item", "user"]),
        pd.DataFrame(COLUMNS).set_index("user", drop=False),
        pd.DataFrame(COLUMNS).astype({"user": float, "item": "category"}),
        pd.DataFrame(zip(*COLUMNS.values())),
        pd.DataFrame(COLUMNS | {"user": [7, "8", 8]}),
    ],
)
def test_frames_read_as_files_do(frame):
    assert from_frame(frame) == ROWS


def test_awkward_frames():
    single = pd.DataFrame(COLUMNS).assign(rating=np.float32(0.6))
    assert [row[2] for row in from_frame(single)] == [0.6] * 3
    names = sorted((uuid.UUID(int=n << 100) for n in (5, 6, 7)), key=str)
    assert [r[0] for r in from_frame(single.assign(user=names))] == list(map(str, names))
    guests = pd.DataFrame(COLUMNS | {"user": [7, 8, None]})
    assert from_frame(guests, missing="skip") == ROWS[:2]
    unusual = single.set_axis(["who", "what", "grade"], axis=1).rename_axis("entry")
    refused = {
        "row 3: the user is missing": guests,
        r"`1` .*`1\.0`": single.assign(user=pd.Series([1, 1.0, "1"], dtype=object)),
        "lost digits": single.assign(user=[2.0**60, 1, 2]),
        "columns: {user: who, item: what": unusual,
        "not a LazyFrame": pl.LazyFrame(COLUMNS),
        "not plain values": single.assign(item=[[1], [2], [3]]),
    }
    for message, frame in refused.items():
        with pytest.raises(InputError, match=message):
            from_frame(frame)


def test_one_id_is_never_two():
    assert read("1,Zo\u00e9\n1,Zoe\u0301\n") == [("1", "Zo\u00e9", 2)]
    for other in ("7.0", "7.00", "7E+00", "\uff17"):
        with pytest.raises(InputError, match=r"line 2 and .*line 4 spell one user"):
            read(f"user,item\n7,a\n8,a\n{other},b\n")
    with pytest.raises(InputError, match=r"line 4: .*lost digits"):
        read("user,item\n7,1\n8,2\n9,9.78032E+12\n")
    assert read("user,item\nann,1\nNULL,2\n", missing="skip") == [("ann", "1", 1)]
    assert len(read("user,item\n1,2\n1,2.0\n1,Up\n1,Her\n1,NA\n")) == 5


def test_times_in_small_units_become_seconds():
    for zeros in (0, 3, 6, 9):
        rows = read(f"user,item,ts\n1,1,1600000000{'0' * zeros}\n", method="temporal")
        assert rows == [("1", "1", 1, 1_600_000_000)]


def test_a_plain_file_is_read_without_pandas():
    Path("r.csv").write_text('user,item,rating,date\n1,"a",3,2020-01-01\n1,é,4,2020-01-02\n')
    code = (
        "import sys; from recsys_cli.data.loading import *;"
        "load(Dataset(path='r.csv'), Splitting(method='temporal'), Cache());"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def side_file(text):
    Path("side.txt").write_text(text, encoding="utf-8")
    return Path("side.txt")


def test_side_files():
    for text in ("1 2 3\n2\n", "(1,9)\t2\t3\n", "user\titem\n1\t2\n1\t3\n"):
        assert [ids.to_pylist() for ids in read_lists(side_file(text))] == [["1", "1"], ["2", "3"]]
    for text in ("1,a b\n2,c\n", "group;note;user\na b;x;1\nc;y;2\n"):
        ids, labels = read_labels(side_file(text))
        assert (ids.to_pylist(), labels.to_pylist()) == (["1", "2"], ["a b", "c"])
    for text in ("a,0.5\n", "propensity,item\n0.5,a\n"):
        assert read_numbers(side_file(text)).to_pydict() == {"item": ["a"], "value": [0.5]}
    for reader, text, message in [
        (read_labels, "1,a\n1,b\n", "the labels `a` and `b`"),
        (read_numbers, "item,value\n1,0.5\n2,\n", "line 3: the value is missing"),
        (read_lists, "", "lists nothing"),
    ]:
        with pytest.raises(InputError, match=message) as caught:
            reader(side_file(text))
        assert "dataset." not in str(caught.value)


def test_an_imported_run_serves_held_out_users_by_id():
    pairs = [(user, item) for user in range(60) for item in range(40)]
    lines = (f"{user} Q0 {item} 1 {(user + item) % 40} mine\n" for user, item in pairs)
    Path("run.txt").write_text("".join(lines))
    models = {"Mine": {"model": "file", "path": "run.txt"}}
    config = write_config(models=models, split={"method": "held-out-users"})
    lists = run(config).recommendations
    assert len(lists)
    assert np.array_equal(lists.score, (lists.user.astype(int) + lists.item.astype(int)) % 40)
    Path("run.txt").write_text("user,item,score\n1,1,2\n1,1,3\n")
    with pytest.raises(InputError, match=r"(?s)line 2 and .*line 3.*Mend the file") as caught:
        run(config)
    assert "dataset." not in str(caught.value)
