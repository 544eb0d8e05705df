"""Which column is which: real layouts are read right, or the reader asks."""

import gzip
import itertools
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, cli, ratings_frame, read, rows_of, run

from recsys_cli import InputError
from recsys_cli.data.loading import load
from recsys_cli.data.prepared import prepare
from recsys_cli.data.settings import Dataset
from recsys_cli.data.split_settings import Splitting
from recsys_cli.support.cache import Cache

CASES = ROOT / "tests/cases"


def counts(name, **dataset):
    rows = read(name=CASES / name, **dataset)
    return len(rows), len({row[0] for row in rows}), len({row[1] for row in rows})


def refusal(name, **dataset):
    with pytest.raises(InputError) as caught:
        read(name=CASES / name, **dataset)
    assert "It was being read as" in str(caught.value)
    return str(caught.value)


def pasted(message):
    return yaml.safe_load(re.search(r"(?m)^  (columns: .*)", message)[1])


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("shop-prices.csv", ["customer_id", "article_id", None, "t_dat"]),
        ("six-columns.txt", [1, 2, 5, 6]),
        ("check-ins.txt", [1, 5, None, 2]),
    ],
)
def test_an_unclear_file_gets_a_line_that_reads_it_right(name, columns):
    advice = pasted(refusal(name))
    assert list(advice["columns"].values()) == columns
    assert counts(name, **advice) == (15, 4, 5)


@pytest.mark.parametrize("name", ["wide-jokes.csv", "negatives.txt"])
def test_a_wide_table_is_offered_other_formats(name):
    message = refusal(name)
    assert all(text in message for text in ("columns: {", "format: matrix", "format: adjacency"))


def test_guests_are_skipped_on_request_and_counted():
    assert "missing: skip" in refusal("invoices-with-guests.csv")
    dataset = Dataset(path=CASES / "invoices-with-guests.csv", missing="skip")
    data = load(dataset, Splitting(), Cache())
    assert (len(data.whole), *data.whole.shape) == (15, 4, 5)
    assert "item = `StockCode`" in data.report.read_as[0]
    assert data.report.rows["missing_skipped"] == 2


def test_an_event_type_leads_to_keep():
    assert "keep: {3: [play]}" in refusal("purchases-and-play.csv")
    columns = {"user": 1, "item": 2, "rating": 4}
    assert counts("purchases-and-play.csv", columns=columns, keep={3: ["play"]}) == (9, 4, 3)
    message = refusal("purchases-and-play.csv", columns=columns, keep={3: ["Play"]})
    assert "matches no row" in message and "`purchase`, `play`" in message


def test_adjacency_lists_are_named_and_then_read():
    assert "format: adjacency" in refusal("adjacency.txt")
    assert counts("adjacency.txt", format="adjacency") == (17, 5, 8)
    with pytest.raises(InputError, match=r"line 3 and .*line 4"):
        read("1 2 3\n\n2 5 4\n2 1 4\n", format="adjacency", duplicates="error")
    with pytest.raises(InputError, match="line 1: every other line"):
        read("user items\n1 2 3\n2 4\n", format="adjacency")


@pytest.mark.parametrize("name", ["reviews.jsonl", "ratings.mtx", "double-tabs.dat"])
def test_other_ordinary_files(name):
    assert counts(name) == (15, 4, 5)
    assert read(gzip.compress((CASES / name).read_bytes()), "x.gz") == read(name=CASES / name)


def test_a_workbook():
    assert counts("ratings.xlsx") == (5, 3, 3)


def test_order_stands_for_time_on_request():
    assert "ordered: true" in refusal("ordered.txt", method="leave-last-out")
    dataset = Dataset(path=CASES / "ordered.txt", ordered=True)
    data = prepare(dataset, Splitting(method="leave-last-out"), 0, Cache())
    tested = [row[:2] for row in rows_of(next(iter(data.splits())).test)]
    assert tested == [("1", "5"), ("2", "4"), ("3", "3")]
    assert data.report.rows["timed_by_order"] == 9


def test_a_float_beside_its_integer_is_refused():
    given = Splitting(method="given", train=CASES / "ids-train.csv", test=CASES / "ids-test.csv")
    with pytest.raises(InputError, match=r"train\.csv, line 2 and .*line 5 .*`20` and `20\.0`"):
        load(Dataset(), given, Cache())


def test_repeated_quantities_lead_to_a_sum_or_to_no_rating():
    text = "user,item,quantity,date\n1,1,2,2020-01-01\n1,1,3,2020-01-02\n"
    with pytest.raises(InputError, match=r"duplicates` to `sum`.*columns\.rating: null"):
        read(text)
    assert read(duplicates="sum") == [("1", "1", 5)]
    assert read(columns={"rating": None}) == [("1", "1", 2)]


def test_rows_are_dropped_in_order_and_counted():
    Path("r.csv").write_text(
        "user,item,rating,ok\n1,1,5,TRUE\n1,2,,false\nNULL,2,4,true\n2,2,NA,true\n2,3,1,true\n"
    )
    dataset = Dataset(path="r.csv", keep={"ok": True}, missing="skip", min_rating=2)
    data = load(dataset, Splitting(), Cache())
    assert rows_of(data.whole) == [("1", "1", 5)]
    dropped = {"dropped_by_keep": 1, "missing_skipped": 2, "below_min_rating": 1}
    assert data.report.rows == {"read": 5, **dropped, "after_duplicates": 1}
    with pytest.raises(InputError, match="line 4: the user is missing"):
        read(name="r.csv", keep={"ok": True})
    with pytest.raises(InputError, match=r"no ratings for `dataset\.min_rating`"):
        read("1,2\n", min_rating=1)


def events():
    """Ratings by users 1000 and up, of items 500 and up, with a time in several spellings."""
    frame = ratings_frame(0, 30, 20).astype({"rating": int})
    moments = pd.to_datetime(frame.timestamp, unit="s")
    return frame.assign(
        user=frame.user + 1000,
        item=frame.item + 500,
        millis=frame.timestamp * 1000,
        moment=moments,
        day=moments.dt.date,
        price=np.round(np.linspace(0.55, 30.95, len(frame)), 3),
        serial=np.arange(len(frame)) + 80_000,
        text="Fine, but small",
        event="transaction",
    )


# The file of each config in the manual, and its columns by their source in `events`.
LAYOUTS = {
    "amazon": (
        "All_Beauty.jsonl.gz",
        "rating=rating title=text asin=serial parent_asin=item user_id=user timestamp=millis",
    ),
    "yelp": (
        "yelp_academic_dataset_review.json",
        "review_id=serial user_id=user business_id=item stars=rating useful=price date=moment",
    ),
    "hm": (
        "transactions_train.csv",
        "t_dat=day customer_id=user article_id=item price=price sales_channel_id=rating",
    ),
    "retail": (
        "Online Retail.xlsx",
        "InvoiceNo=serial StockCode=item Description=text Quantity=rating InvoiceDate=moment "
        "UnitPrice=price CustomerID=user",
    ),
    "retailrocket": (
        "events.csv",
        "timestamp=millis visitorid=user event=event itemid=item transactionid=serial",
    ),
    "recbole": (
        "ml-100k.inter",
        "user_id:token=user item_id:token=item rating:float=rating timestamp:float=timestamp",
    ),
}
UNRATED = {"hm", "retailrocket"}


def layout(name):
    source = events()
    pairs = (column.split("=") for column in LAYOUTS[name][1].split())
    return pd.DataFrame({title: source[column] for title, column in pairs})


def expected(rated=True):
    rows = events()[["user", "item", "rating"]].itertuples(index=False)
    return [(str(user), str(item), rating if rated else 1) for user, item, rating in rows]


def save(frame, file):
    if ".json" in file:
        frame.to_json(file, orient="records", lines=True, date_format="iso")
    elif file.endswith("xlsx"):
        frame.to_excel(file, index=False, engine="xlsxwriter")
    else:
        frame.to_csv(file, index=False, sep="," if file.endswith("csv") else "\t")


def config_in_manual(name):
    manual = (ROOT / "docs/datasets.md").read_text(encoding="utf-8")
    text = re.search(rf"(?s)`{name}\.yaml`:\n\n```yaml\n(.*?)```", manual)[1]
    Path("study.yaml").write_text(text)
    return yaml.safe_load(text)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_configs_of_the_manual(name):
    frame = layout(name)
    unwanted = {
        "retail": [frame[:2].assign(CustomerID=None), frame[:2].assign(Quantity=-1)],
        "retailrocket": [frame[:5].assign(event="view", transactionid=None)],
    }
    save(pd.concat([frame, *unwanted.get(name, [])]), LAYOUTS[name][0])
    dataset = config_in_manual(name)["dataset"]
    assert read(name=dataset.pop("path"), **dataset) == expected(name not in UNRATED)
    assert run("study.yaml").metrics.value.max() > 0


def test_the_config_for_adjacency_lists():
    config_in_manual("lightgcn")
    Path("train.txt").write_text("0 1 2\n1 1 3\n2 1\n")
    Path("test.txt").write_text("0 3\n1 \n2 2 3\n")
    lists = run("study.yaml").recommendations
    assert list(zip(lists.user, lists.item)) == [("0", "3"), ("2", "2"), ("2", "3")]


def is_right_or_asks(frame, rated, **options):
    frame.to_csv("ratings.csv", index=False, **options)
    try:
        return read() == expected(rated)
    except InputError as error:
        return "  columns: {user:" in str(error)


FURTHER = {"session_id": "serial", "price": "price", "comment": "text"}


@pytest.mark.parametrize("further", [None, *FURTHER])
@pytest.mark.parametrize("name", LAYOUTS)
def test_named_columns_in_any_order_and_company(name, further):
    frame, rng = layout(name), np.random.default_rng(0)
    if further:
        frame[further] = events()[FURTHER[further]]
    for _ in range(3):
        assert is_right_or_asks(frame[rng.permutation(frame.columns)], name not in UNRATED)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("time", ["timestamp", "day"])
def test_unnamed_columns_in_any_order_and_company(time, header):
    """Only the order of user, item and rating among themselves is beyond telling by values."""
    source = events()
    for extras in ([time], ["text"], [time, "serial"], [time, "price"], [time, "text"]):
        for places in itertools.product(range(4), repeat=len(extras)):
            columns = ["user", "item", "rating"]
            for place, extra in zip(places, extras):
                columns.insert(place, extra)
            if extras == ["text"] and places[0] < 2:
                continue  # Text may well be an id.
            names = [f"c{n}" for n in range(len(columns))]
            assert is_right_or_asks(source[columns], True, header=header and names), columns
    assert is_right_or_asks(source[["user", "item", "price", "rating"]], True, header=False)


def test_two_usual_names_for_one_role_are_a_question():
    with pytest.raises(InputError, match="`artist_id` or `track_id` could be the item"):
        read("user,artist_id,track_id\n1,2,3\n")
    assert read("user,title,movieId\n1,Up,3\n") == [("1", "3", 1)]
    with pytest.raises(InputError, match="not in the usual order"):
        read("InvoiceNo,CustomerID,Qty\n1,2,3\n")


def test_describe_takes_the_pasted_line():
    message = cli("datasets", "describe", CASES / "check-ins.txt", status=2).stderr
    line = re.search(r"--set '(.*)'", message)[1]
    output = cli("datasets", "describe", CASES / "check-ins.txt", "--set", line).stdout
    assert re.search(r"Items: +5\n", output)


def started(*arguments):
    message = cli("init", "--data", *arguments).stderr
    return yaml.safe_load(Path(re.search(r"Wrote (.*yaml)\. Next", message)[1]).read_text())


def test_init_writes_a_config_that_runs():
    ratings_frame().rename(columns={"user": "Customer ID"}).to_csv("my ratings.csv", index=False)
    config = started("my ratings.csv")
    columns = {"user": "Customer ID", "item": "item", "rating": "rating", "timestamp": "timestamp"}
    assert config["dataset"] == {"path": "my ratings.csv", "columns": columns, "threshold": 3}
    assert config["split"]["method"] == "temporal"
    assert list(config["models"]) == ["POP", "ItemKNN", "RP3beta", "EASE", "iALS"]
    assert set(run("my ratings.yaml", only=["POP"]).metrics.model) == {"POP"}
    Path("my ratings.yaml").write_text("mine")
    assert "exists already" in cli("init", "--data", "my ratings.csv", status=2).stderr


@pytest.mark.parametrize(
    ("change", "threshold", "method"),
    [
        (lambda f: f.assign(rating=f.rating * 2, timestamp=0), 6, "holdout"),
        (lambda f: f.assign(rating=f.rating - 3).drop(columns="timestamp"), 0, "holdout"),
        (lambda f: f.rename(columns={"rating": "plays"}), 0, "temporal"),
        (lambda f: f.assign(rating=1, timestamp=f.index), 0, "leave-last-out"),
        (lambda f: f.assign(timestamp="01/02/2024"), 3, "holdout"),
    ],
)
def test_init_fits_the_threshold_and_the_split(change, threshold, method):
    change(ratings_frame()).to_csv("r.csv", index=False)
    config = started("r.csv")
    assert (config["dataset"]["threshold"], config["split"]["method"]) == (threshold, method)


def test_init_keeps_the_fixes_and_leaves_out_what_cannot_fit(monkeypatch):
    shutil.copy(CASES / "invoices-with-guests.csv", "shop.csv")
    assert "--set 'missing: skip'" in cli("init", "--data", "shop.csv", status=2).stderr
    monkeypatch.setattr("recsys_cli.models.linear.ease.Ease.working_memory", lambda *sizes: 1e15)
    config = started("shop.csv", "--set", "missing: skip")
    assert config["dataset"]["missing"] == "skip"
    assert list(config["models"]) == ["POP", "ItemKNN", "RP3beta", "iALS"]
