"""The layouts of public data sets, and downloads."""

import hashlib
import io
import os
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from helpers import cli, read, rows_of, write_config

from recsys_cli import InputError
from recsys_cli.data import store
from recsys_cli.data.catalogue import CATALOGUE
from recsys_cli.data.loading import load
from recsys_cli.data.read.companions import read_lists, read_numbers
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.support.cache import Cache


def packed(name, files):
    buffer = io.BytesIO()
    if name.endswith(".zip"):
        with zipfile.ZipFile(buffer, "w") as archive:
            for member, content in files.items():
                archive.writestr(member, content)
        return buffer.getvalue()
    with tarfile.open(fileobj=buffer, mode="w:gz" if name.endswith("gz") else "w") as archive:
        for member, content in files.items():
            info = tarfile.TarInfo(member)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def place(name, files):
    for member, content in files.items():
        (path := Path("datasets", name, member)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def loaded(name, method="holdout"):
    data = load(Dataset(name=name), Splitting(method=method), Cache())
    parts = data.given[0].values() if data.given else [data.whole]
    return [rows_of(part) for part in parts], data.report


STARS = [("1", "10", 4), ("2", "10", 3), ("2", "30", 5)]
TABS = b"1\t10\t4\t9\r\n2\t10\t3\t9\r\n2\t30\t5\t9"
COLONS = TABS.replace(b"\t", b"::")
COMMAS = b"userId,movieId,rating,timestamp\n" + TABS.replace(b"\t", b",")
BLOCKS = [b"10:\n1,4,2005-01-02\n2,3,2005-01-03\n", b"20:\n", b"30:\r\n2,5,2005-01-04"]
PLAYS = (
    'u1\t2009-05-04T23:08:57Z\t\t"Al\t\tx\n'
    'u1\t2009-05-04T23:09:57Z\tm\t"Al\t\t"y\n'
    "u2\t2009-05-05T01:00:00Z\t\t坂本\t\tz\n"
)
FAN = "0a" * 20
LAYOUTS = {
    "ml-100k": ({"ml-100k/u.data": TABS, "ml-100k/u.item": b"1|x"}, STARS),
    "ml-1m": ({"ml-1m/ratings.dat": COLONS, "ml-1m/users.dat": b"1::F"}, STARS),
    "ml-10m": ({"ml-10M100K/ratings.dat": COLONS}, STARS),
    **{
        f"ml-{n}m": ({f"ml-{n}m/ratings.csv": COMMAS, "x/tags.csv": b"a"}, STARS)
        for n in (20, 25, 32)
    },
    "netflix": (
        {f"combined_data_{n}.txt": block for n, block in enumerate(BLOCKS, 1)}
        | {"probe.txt": b"1:\n5\n"},
        STARS,
    ),
    "lastfm-1k": (
        {"lastfm-dataset-1K/userid-timestamp-artid-artname-traid-traname.tsv": PLAYS.encode()},
        [("u1", '"Al', 2), ("u2", "坂本", 1)],
    ),
    "lastfm-360k": (
        {
            "d/usersha1-artmbid-artname-plays.tsv": (
                f'{FAN}\t\tx\ry\t3\n{FAN}\tm\t"z\t4\nbroken\n{FAN}\t\t\t1\n{FAN}\tn\t"z\t1\n'
                "dec 27, 2008\tm\tx\t7\n"
            ).encode()
        },
        [(FAN, '"z', 5), (FAN, "x y", 3)],
    ),
    "lastfm-2k": (
        {"user_artists.dat": b"userID\tartistID\tweight\r\n2\t51\t13883\r\n"},
        [("2", "51", 13883)],
    ),
    "cm100k": ({"cm100k/ratings.txt": TABS}, STARS),
}
FIXED_SPLITS = {
    "coat": {"coat/train.ascii": b"0 4\n3 0\n", "coat/test.ascii": b"5 0\n0 0\n"},
    "yahoo-r3": {
        "ydata-ymusic-rating-study-v1_0-train.txt": b"0\t1\t4\n1\t0\t3\n",
        "ydata-ymusic-rating-study-v1_0-test.txt": b"0\t0\t5\n",
    },
}
TRAIN, TEST = b"0\t1\t4\t0\n1\t0\t3\t0\n1\t0\t3\t0\n", b"0\t0\t5\t978824351\n"
NEGATIVES = b"(0,0)\t2\t3\n(1,5)\t4\n"
BINARY_SPLITS = {
    "ncf-ml-1m": {
        "ml-1m.train.rating": TRAIN,
        "ml-1m.test.rating": TEST,
        "ml-1m.test.negative": NEGATIVES,
    },
    **{
        name: {"train.txt": b"0 1\n1 0\n", "test.txt": b"0 0\n1 \n"}
        for name in ("gowalla", "yelp2018", "amazon-book")
    },
    **{
        name: {f"{n}/train.tsv": TRAIN for n in range(5)}
        | {f"{n}/test.tsv": TEST if n == 0 else b"1\t1\t1\t0\n" for n in range(5)}
        for name in ("umap22-ml-1m", "umap22-epinions")
    },
}


def test_every_set_has_a_fixture():
    assert {"demo", *LAYOUTS, *FIXED_SPLITS, *BINARY_SPLITS} == set(CATALOGUE)


@pytest.mark.parametrize("archive", ["", "x.zip", "x.tar.gz"])
@pytest.mark.parametrize("name", [*LAYOUTS, *FIXED_SPLITS])
def test_unpacked_or_not(name, archive, capsys):
    files = FIXED_SPLITS.get(name) or LAYOUTS[name][0]
    place(name, {archive: packed(archive, files)} if archive else files)
    if name in LAYOUTS:
        assert loaded(name)[0] == [LAYOUTS[name][1]]
    else:
        assert loaded(name, "given")[0] == [[("0", "1", 4), ("1", "0", 3)], [("0", "0", 5)]]
    assert "are published" in capsys.readouterr().err


@pytest.mark.parametrize("archive", ["", "x.zip"])
@pytest.mark.parametrize("name", BINARY_SPLITS)
def test_a_published_split_counts_each_pair_once(name, archive):
    files = BINARY_SPLITS[name]
    place(name, {archive: packed(archive, files)} if archive else files)
    assert loaded(name, "given")[0] == [[("0", "1", 1), ("1", "0", 1)], [("0", "0", 1)]]


def test_negatives_and_propensities_come_with_their_sets():
    place("ncf-ml-1m", BINARY_SPLITS["ncf-ml-1m"])
    users, items = read_lists(store.companion("ncf-ml-1m", "candidates"))
    assert (users.to_pylist(), items.to_pylist()) == (["0", "0", "1"], ["2", "3", "4"])
    place("coat", {"coat.zip": packed(".zip", {"coat/propensities.ascii": b"5e-1 .25\n.1 1\n"})})
    assert read_numbers(store.companion("coat", "propensities")).to_pydict() == {
        "user": ["0", "0", "1", "1"],
        "item": ["0", "1", "0", "1"],
        "value": [0.5, 0.25, 0.1, 1],
    }
    with pytest.raises(InputError, match="no file of candidates"):
        store.companion("coat", "candidates")


def test_rows_of_a_catalogued_set_can_be_chosen(capsys):
    place("cm100k", {"data.txt": b"1\t1\t4\t1\n1\t2\t1\t1\n2\t1\t3\t0\n2\t2\t\t0\n"})
    options = {"name": "cm100k", "missing": "skip"}
    known = load(Dataset(**options, keep={"known": [1]}, min_rating=2), Splitting(), Cache())
    assert rows_of(known.whole) == [("1", "1", 4)]
    both = load(Dataset(**options), Splitting(test_only={"known": [0]}), Cache())
    assert rows_of(both.whole) == [("1", "1", 4), ("1", "2", 1)]
    assert rows_of(both.test_only) == [("2", "1", 3)]
    assert "are published" not in capsys.readouterr().err


def test_netflix_in_a_tar_in_a_tar():
    movies = {f"training_set/mv_{n:07}.txt": block for n, block in enumerate(BLOCKS)}
    outer = {
        "download/qualifying.txt": b"1:\n5,2005-01-01\n",
        "download/training_set.tar": packed(".tar", movies),
    }
    place("netflix", {"nf_prize_dataset.tar.gz": packed(".tar.gz", outer)})
    assert [row[:3] for row in loaded("netflix", "temporal")[0][0]] == STARS


def test_netflix_blocks_run_across_chunks(monkeypatch):
    monkeypatch.setattr("recsys_cli.data.read.chunks.CHUNK_BYTES", 50)
    text = "".join(
        f"{m}:\n" + "".join(f"{u},{m},2005-01-01\n" for u in range(9)) for m in (1, 2, 3)
    )
    assert read(text, format="netflix") == [
        (str(u), str(m), m) for u in range(9) for m in (1, 2, 3)
    ]
    with pytest.raises(InputError, match="line 31: the rating"):
        read(text + "5,x,2005-01-01\n", format="netflix")
    spaced = text.replace("2:\n", "\n2:\n\n")
    assert read(spaced, format="netflix") == read(text, format="netflix")
    with pytest.raises(InputError, match="line 34: expected 3 fields"):
        read(spaced + "4:\n5\n", format="netflix")
    with pytest.raises(InputError, match="line 1: expected a `movie:` line"):
        read("1,2,2005-01-01\n", format="netflix")


def test_broken_lastfm_lines_are_counted():
    place("lastfm-360k", LAYOUTS["lastfm-360k"][0])
    assert loaded("lastfm-360k")[1].rows["broken_lines_skipped"] == 3


@pytest.fixture
def server(monkeypatch):
    """Serves `replies` in turn as ml-1m.zip: each a body and the length that it claims."""
    ratings = "".join(f"{u}::{i}::{1 + u * i % 5}::9\n" for u in range(20) for i in range(u, u + 9))
    good, replies = packed(".zip", {"ml-1m/ratings.dat": ratings}), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, length = replies.pop(0)
            if not self.headers["User-Agent"].startswith("recsys-cli/"):
                body, length = b"", 0
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    http = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    checksum = f"sha256:{hashlib.sha256(good).hexdigest()}"
    monkeypatch.setitem(CATALOGUE, "ml-1m", replace(CATALOGUE["ml-1m"], checksum=checksum))
    monkeypatch.setenv("RECSYS_MIRROR", f"http://127.0.0.1:{http.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    size = len(good)
    kinds = {
        "good": (good, size),
        "cut": (good[:99], size),
        "corrupt": (good[::-1], size),
        "gone": (b"", 0),
    }
    yield lambda *names: replies.extend(kinds[name] for name in names)
    http.shutdown()


def test_a_run_fetches_what_is_missing_and_retries(server, monkeypatch):
    monkeypatch.setattr("recsys_cli.data.store.RETRIES", 2)
    server("cut", "corrupt", "good")
    assert (
        "MovieLens 1M" in cli("run", write_config(dataset={"name": "ml-1m"}), "--no-report").stdout
    )
    assert [path.name for path in Path("datasets/ml-1m").iterdir()] == ["ml-1m.zip"]
    assert "already" in cli("datasets", "fetch", "ml-1m").stdout


@pytest.mark.parametrize(
    ("reply", "cause"), [("cut", "Error"), ("corrupt", "checksum"), ("gone", "404")]
)
def test_a_bad_download_leaves_nothing(server, reply, cause):
    server(reply)
    message = cli("datasets", "fetch", "ml-1m", status=2).stderr
    assert cause in message and str(Path("datasets/ml-1m").resolve()) in message
    assert not Path("datasets").exists()


def test_a_download_honours_the_umask(server):
    server("good")
    before = os.umask(0o027)
    try:
        cli("datasets", "fetch", "ml-1m")
    finally:
        os.umask(before)
    assert Path("datasets/ml-1m/ml-1m.zip").stat().st_mode & 0o777 == 0o640


def test_only_the_missing_files_of_a_set_are_fetched(server, monkeypatch):
    files = dict.fromkeys(["0/train.tsv", "0/test.tsv", "1/test.tsv"])
    files["0/test.tsv"] = CATALOGUE["ml-1m"].checksum
    monkeypatch.setitem(CATALOGUE, "umap22-ml-1m", replace(CATALOGUE["umap22-ml-1m"], files=files))
    place("umap22-ml-1m", {"0/train.tsv": TRAIN})
    server("corrupt", "good", "good")
    assert "checksum" in cli("datasets", "fetch", "umap22-ml-1m", status=2).stderr
    assert not store.is_at_hand("umap22-ml-1m")
    cli("datasets", "fetch", "umap22-ml-1m")
    assert store.is_at_hand("umap22-ml-1m")
    assert Path("datasets/umap22-ml-1m/0/train.tsv").read_bytes() == TRAIN


def test_a_read_only_data_folder_is_left_alone(server, monkeypatch):
    Path("shelf").mkdir(mode=0o555)
    monkeypatch.setenv("RECSYS_DATA_DIR", "shelf")
    server("good")
    cli("datasets", "fetch", "ml-1m")
    assert not list(Path("shelf").iterdir()) and Path("datasets/ml-1m/ml-1m.zip").exists()


def test_sets_without_a_download_say_what_to_put_where():
    message = cli("run", write_config(dataset={"name": "netflix"}), status=2).stderr
    assert f"nf_prize_dataset.tar.gz in {Path('datasets/netflix').resolve()}" in message
    listing = cli("datasets", "list").stdout
    assert all(word in listing for word in (*CATALOGUE, "by hand", "Harper", "research use"))
