"""Users' own files."""

import csv
import gzip
import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import cli, ratings_frame, read, rows_of, run, write_config
from hypothesis import given, settings
from hypothesis import strategies as st

from recsys_cli import InputError
from recsys_cli.data.loading import load
from recsys_cli.data.read.delimited import Dialect
from recsys_cli.data.read.frames import frame_to_table
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.support.cache import Cache

CLEAN = "user,item,rating\n7,30,4.5\n8,30,2.5\n8,31,1\n"
ROWS = [("7", "30", 4.5), ("8", "30", 2.5), ("8", "31", 1.0)]
BODY = CLEAN.partition("\n")[2]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        BODY,
        BODY.strip(),
        "who,what,stars\n" + BODY,
        "a,b,c\n" + BODY,
        BODY.replace(",", "\t\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        *(
            text.replace(",", mark)
            for mark in ("\t", "::", ";", "|", " ", "   ", ", ")
            for text in (CLEAN, BODY)
        ),
        *(text.replace(",", ";").replace(".", ",") for text in (CLEAN, BODY)),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        "My ratings\nExported 2024-01-05, by me\n\n" + CLEAN,
        "My ratings,,\n,,\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "# a comment\n" + BODY,
        '"user","item","rating"\n"7","30","4,5"\n"8","30","2,5"\n"8","31","1"\n',
        "Rating,Note,Movie ID,User ID\n4.5,x,30,7\n2.5,,30,8\n1,y,31,8\n",
        'user,item,review,rating\n7,30,"good,\nand ""long""",4.5\n8,30,12" vinyl,2.5\n8,31,,1\n',
        ",user,item,rating\n0,7,30,4.5\n1,8,30,2.5\n2,8,31,1\n",
        '"user" "item" "rating"\n"1" 7 30 4.5\n"2" 8 30 2.5\n"3" 8 31 1\n',
        "user_id:token\titem_id:token\trating:float\n" + BODY.replace(",", "\t"),
        CLEAN.encode("utf-16"),
    ],
)
def test_ordinary_savings_read_alike(content):
    assert read(content) == ROWS


def test_compressed_and_typed_files():
    with zipfile.ZipFile("r.zip", "w") as archive:
        for name in ("README.txt", "__MACOSX/._r.csv", "folder/r.csv"):
            archive.writestr(name, CLEAN)
    pd.read_csv(io.StringIO(CLEAN)).astype({"item": "category", "user": float}).to_parquet(
        "r.parquet"
    )
    assert read(name="r.zip") == read(name="r.parquet") == ROWS
    assert read(gzip.compress(CLEAN.encode()), "r.csv.gz") == ROWS


def test_ids_are_text_in_sorted_order():
    assert [row[0] for row in read("10.0,a,1\n9.0,a,1\n")] == ["9.0", "10.0"]
    assert [row[0] for row in read("10,a,1\n7,a,1\n007,a,1\n9,a,1\n-1,a,1\n")] == [
        "-1",
        "007",
        "7",
        "9",
        "10",
    ]
    assert [row[0] for row in read("7,a,1\nNA,a,1\n007,a,1\n0x7,a,1\n")] == [
        "007",
        "0x7",
        "7",
        "NA",
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_excel_encodings(encoding):
    assert read("1,Zoé,1\n1,Zoë,2\n".encode(encoding)) == [("1", "Zoé", 1), ("1", "Zoë", 2)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("size", range(60, 70))
def test_the_encoding_is_found_wherever_the_sample_ends(monkeypatch, encoding, size):
    monkeypatch.setattr("recsys_cli.data.read.chunks.SAMPLE_BYTES", size)
    rows = read("".join(f"{n},Zoé\n" for n in range(40)).encode(encoding))
    assert rows == [(str(n), "Zoé", 1) for n in range(40)]


def test_events_are_counted_and_text_is_no_header():
    assert read("ann,dune\nbob,emma\nann,dune\n") == [("ann", "dune", 2), ("bob", "emma", 1)]
    assert read("1,2,1600000000\n1,3,1600000001\n") == [("1", "2", 1), ("1", "3", 1)]


def test_quotes_in_a_log_are_ordinary_characters():
    assert [row[1] for row in read('1\t"Weird Al" Y\t3\n2\t"open\t4\n3\tx\t5\n')] == [
        '"Weird Al" Y',
        '"open',
        "x",
    ]


def test_settings_override_what_is_inferred():
    columns = {"user": "b", "item": 1, "rating": None}
    assert read("junk\na~b~c\n1~2~3\n", skip_rows=1, separator="~", columns=columns) == [
        ("2", "1", 1)
    ]
    assert read("x,y\na,b\n", header=True) == [("a", "b", 1)]
    assert read("1;2;1.234\n", decimal=",") == [("1", "2", 1234)]
    assert read("1,Łódź,3\n".encode("cp1250"), encoding="cp1250") == [("1", "Łódź", 3)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "9,30,\n", "line 5: the rating is missing"),
        (CLEAN + "\n\n9,30,good\n", "line 7: the rating `good` is not a number"),
        (CLEAN + "9,30,nan\n", "line 5: the rating is missing"),
        (CLEAN + "9,30,1e999\n", "line 5: the rating is inf"),
        (CLEAN + ",30,1\n", "line 5: the user is missing"),
        (CLEAN + "9,30\n", "line 5: expected 3 fields, found 2"),
        (CLEAN + "9,30,4,5\n", "line 5: expected 3 fields, found 4"),
        (CLEAN + '9,"30,1\n9,31,2\n', "line 5: a quote is out of place"),
        (CLEAN + '9,"30,1\n9,31",2\n', "line 5: the item runs over several lines"),
        (CLEAN + "7,30,1\n", r"line 2 and .*line 5: .*dataset\.duplicates"),
        ("7,30\n" + BODY, "line 1: expected 3 fields"),
        ("7\n" + BODY, r"line 1: .*dataset\.skip_rows: 1"),
        ("user,item\n1,2\nuser,item\n", "line 3: the header is repeated"),
        ("user;item;plays\n1;2;1,234\n", r"line 2: .*dataset\.decimal"),
        ("user,item,price,age\n1,2,3,4\n", "`price` or `age` may or may not"),
        ("user,item,country,age\n1,2,x,40\n", r"`age` may or may not"),
        ("user,item,rating\n", "no ratings"),
        ("", "no ratings"),
        ("one\ntwo\n", r"dataset\.separator"),
        (b"PK\x03\x04....", "cannot be read"),
        (b"PAR1....", "cannot be read"),
    ],
)
def test_faults_name_the_line_and_remedy(content, message):
    with pytest.raises(InputError, match=rf"ratings\.csv.*{message}"):
        read(content)


def test_damaged_archives_and_endless_lines(monkeypatch):
    with pytest.raises(InputError, match="cannot be read"):
        read(gzip.compress(CLEAN.encode())[:-9], "r.csv.gz")
    monkeypatch.setattr("recsys_cli.data.read.chunks.CHUNK_BYTES", 64)
    monkeypatch.setattr("recsys_cli.data.read.chunks.MAX_LINE_BYTES", 200)
    with pytest.raises(InputError, match="line 5: the line is longer"):
        read(CLEAN + "x" * 1000)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_date_spellings(spelling):
    seconds = [1_600_000_020, 1_612_345_680, 1_609_549_200]
    dates = pd.to_datetime(seconds, unit="s").strftime(spelling)
    text = "user;item;date\n" + "".join(f"1;{n};{date}\n" for n, date in enumerate(dates))
    assert [row[3] for row in read(text, method="temporal")] == seconds


def test_day_against_month_matters_only_when_times_do():
    text = "user,item,rating,date\n1,1,5,01/02/2024\n1,2,4,02/01/2024\n"
    assert len(read(text)) == 2
    with pytest.raises(InputError, match=r"line 2: `01/02/2024`.*dataset\.date_order"):
        read(text, method="temporal")
    first, second = (row[3] for row in read(text, method="temporal", date_order="day-first"))
    assert first > second
    for date in ("soon", "March", ""):
        with pytest.raises(InputError, match="line 4"):
            read(f"{text}1,3,4,{date}\n", method="temporal", date_order="day-first")


def test_duplicate_rules():
    timed = "user,item,rating,time\n1,1,5,20\n1,1,2,10\n1,2,3,5\n"
    assert [row[2] for row in read(timed)] == [5, 3]
    assert [row[2] for row in read(timed, duplicates="sum")] == [7, 3]
    assert read("1,1,5\n1,1,5\n") == read("1,1,2\n1,1,5\n", duplicates="latest") == [("1", "1", 5)]
    with pytest.raises(InputError, match=r"line 2 and .*line 3"):
        read(timed, duplicates="error")


IDS = st.text("ab07 ,;\"'é\t", min_size=1, max_size=5).filter(lambda text: text == text.strip())


@given(
    st.dictionaries(st.tuples(IDS, IDS), st.integers(1, 10), min_size=1, max_size=40),
    st.integers(0, 2),
)
def test_any_csv_comes_back_as_written_whatever_the_chunks(monkeypatch, ratings, dialect):
    monkeypatch.setattr("recsys_cli.data.read.chunks.CHUNK_BYTES", 96)
    rows = [(*pair, rating / 2) for pair, rating in ratings.items()]
    writer = csv.writer(text := io.StringIO(), delimiter=",;\t"[dialect])
    writer.writerows([("user", "item", "rating", "note"), *((*row, "two\nlines") for row in rows)])
    assert sorted(read(text.getvalue(), encoding="utf-8")) == sorted(rows)


NUMBERS = st.integers(0, 12).flatmap(lambda digits: st.integers(0, 10**digits)).map(str)
ODD = ["4.5", "3.", ".5", "1.2.3", "4,5", "07", "", " 2", "-1", "1e1", '"', "x", "1:", "é", "1/"]
EDGES = [str(2**32 - 1), str(2**32), "9" * 8, "9" * 17, "1.500"]
CELLS = st.one_of(st.sampled_from(ODD + EDGES), NUMBERS, NUMBERS)


@settings(max_examples=150)
@given(
    st.lists(st.lists(CELLS, min_size=4, max_size=4) | st.lists(CELLS, max_size=5), max_size=3),
    st.sampled_from([",", ";", "\t", "::", " "]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["holdout", "temporal"]),
)
def test_arrow_and_the_csv_module_read_alike(monkeypatch, rows, separator, end, method):
    rows = [
        ["user", "item", "rating", "time"],
        *([f"5{n}", "6", "2", "9"] for n in range(4)),
        *rows,
    ]
    text = "".join(separator.join(row) + end for row in rows)

    def outcome():
        try:
            return read(text, method=method, separator=separator, encoding="utf-8")
        except InputError as error:
            return str(error)

    quick = outcome()
    with monkeypatch.context() as patch:
        patch.setattr(Dialect, "_parse_regular", lambda *arguments: None)
        assert quick == outcome()


@given(st.integers(0, 1000), st.sampled_from([None, "user", "item"]), st.sampled_from([1, 0.5]))
def test_a_log_is_ordered_and_merged_as_pandas_would(monkeypatch, seed, presorted, tick):
    monkeypatch.setattr("recsys_cli.data.read.chunks.CHUNK_BYTES", 200)
    cells = np.random.default_rng(seed).integers(1, [9, 6, 6, 20], (80, 4))
    frame = pd.DataFrame(cells, columns=["user", "item", "rating", "time"])
    frame = frame.assign(time=frame.time * tick).sort_values(presorted or [])
    frame.to_csv("log.csv", index=False)
    ordered = frame.sort_values(["user", "item", "time"], kind="stable")
    pairs = ordered.groupby(["user", "item"], as_index=False)
    merged = {"latest": pairs.last(), "sum": pairs.agg({"rating": "sum", "time": "last"})}

    def rows(table):
        return [(str(user), str(item), *rest) for user, item, *rest in table.itertuples(False)]

    for rule, expected in merged.items():
        dataset = Dataset(path="log.csv", duplicates=rule)
        loaded = load(dataset, Splitting(method="temporal"), Cache())
        assert rows_of(loaded.whole) == rows(ordered)
        assert rows_of(loaded.merge(loaded.whole)) == rows(expected)
        assert rows_of(load(dataset, Splitting(), Cache(), times=True).whole) == rows(expected)
        assert read(name="log.csv", duplicates=rule) == [row[:3] for row in rows(expected)]


def test_line_numbers_hold_across_chunks(monkeypatch):
    monkeypatch.setattr("recsys_cli.data.read.chunks.CHUNK_BYTES", 100)
    lines = [f"{n},{n},3\n" * (n % 7 > 0) or "\n" for n in range(1, 200)]
    assert len(read("".join([*lines, "x,1,2\n"]))) == 172
    with pytest.raises(InputError, match="line 200: the rating"):
        read("".join([*lines, "1,2,x\n"]))


def test_row_order_and_container_change_no_result():
    config = write_config(split={"method": "leave-last-out"})
    expected = run(config).recommendations
    frame = ratings_frame().sample(frac=1, random_state=0)
    frame.to_csv("ratings.csv", sep=";", index=False)
    assert run(config).recommendations.equals(expected)
    frame["timestamp"] = pd.to_datetime(frame.timestamp, unit="s")
    assert run(config, data=frame).recommendations.equals(expected)


def test_the_cache_is_used_and_notices_a_change(monkeypatch):
    monkeypatch.setattr("recsys_cli.data.loading.CACHED_FROM_BYTES", 0)
    assert read(CLEAN) == ROWS
    with monkeypatch.context() as patch:
        patch.delattr("recsys_cli.data.loading.open_table")
        assert read() == ROWS
    before = Path("ratings.csv").stat()
    Path("new.csv").write_text(CLEAN.replace("4.5", "3.5"))
    os.utime("new.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("new.csv").replace("ratings.csv")
    assert read()[0][2] == 3.5


def test_describe_states_how_it_read():
    Path("r.csv").write_text(CLEAN.replace(",", ";"))
    result = cli("datasets", "describe", "r.csv")
    assert "semicolons" in result.stderr and "rating = `rating`" in result.stderr
    assert "Density:            75%" in result.stdout and "Gini" in result.stdout


@pytest.mark.parametrize("header", ["date,time", "Order Date,Order Time"])
@pytest.mark.parametrize(
    ("day", "clock"), [("%Y-%m-%d", "%H:%M:%S"), ("%d.%m.%Y", "%H:%M"), ("%m/%d/%Y", "%I:%M %p")]
)
def test_a_time_of_day_in_its_own_column_joins_the_date(header, day, clock):
    seconds = [1_700_000_040 + 3600 * hours for hours in (-9, 0, -15, 30)]
    cells = pd.to_datetime(seconds, unit="s").strftime(f"{day},{clock}")
    text = f"user,item,{header}\n" + "".join(f"1,{n},{cell}\n" for n, cell in enumerate(cells))
    assert [row[3] for row in read(text, method="temporal")] == seconds


def test_a_frames_dates_and_times_of_day_are_joined_and_full_times_are_not():
    moments = pd.to_datetime([1_700_000_040, 1_699_990_000], unit="s")
    frame = pd.DataFrame({"user": 1, "item": [1, 2], "time": moments.time})
    for dates in (moments.normalize(), moments.date, moments):
        table = frame_to_table(frame.assign(date=dates))
        loaded = load(Dataset(), Splitting(method="temporal"), Cache(), table)
        assert loaded.whole.times.tolist() == [1_700_000_040, 1_699_990_000]
        assert ("`date` and `time`" in loaded.report.read_as[0]) == (dates is not moments)
