"""Lists from a model that is fitted on all the data."""

import io
import re
from pathlib import Path

import dense
import numpy as np
import pandas as pd
import pytest
from helpers import MODELS, ROOT, cli, ratings_frame, write_config

import recsys_cli
from recsys_cli import InputError

FRAME = ratings_frame()
MATRIX = FRAME.pivot(index="user", columns="item", values="rating").fillna(0)
EXPLAINED = [
    MODELS["UB"],
    MODELS["IB"],
    {"model": "ease", "regularization": 10},
    {"model": "ials", "factors": 3},
    {"model": "rm2", "neighborhood": "knn", "k": 5},
]


def fitted(settings, **options):
    config = {"dataset": {"threshold": 2}, "models": {"M": settings}}
    return recsys_cli.fit(config, "M", FRAME, quiet=True, **options)


@pytest.mark.parametrize("settings", EXPLAINED[:3], ids=lambda one: one["model"])
def test_lists_follow_the_formula_on_all_the_data(settings):
    scores = np.where(MATRIX == 0, dense.scores(MATRIX.to_numpy(), 2, **settings), -np.inf)
    lists = fitted(settings).recommend(n=4)
    assert list(lists) == ["user", "rank", "item", "score"]
    for row, user in enumerate(MATRIX.index):
        mine = lists[lists.user == str(user)]
        assert mine.score.tolist() == pytest.approx(scores[row, dense.best(scores[row], 4)], 1e-4)
        assert mine["rank"].tolist() == list(range(1, len(mine) + 1))


def test_some_users_get_the_same_lists_in_the_order_asked():
    model = fitted(MODELS["UB"])
    everyone, some = model.recommend(), model.recommend(users=[7, "3", 7.0])
    expected = pd.concat([everyone[everyone.user == user] for user in ("7", "3")])
    assert some.equals(expected.reset_index(drop=True))


def test_a_users_ratings_as_a_new_history_give_their_list():
    model, rows = fitted(MODELS["IB"]), FRAME[FRAME.user == 5]
    new = model.recommend(history=dict(zip(rows.item, rows.rating)))
    assert new.drop(columns="user").equals(model.recommend(users=5).drop(columns="user"))
    assert not set(model.recommend(history=rows.item).item) & set(map(str, rows.item))


@pytest.mark.parametrize("settings", EXPLAINED, ids=lambda one: one["model"])
def test_reasons_name_history_items_or_neighbours(settings):
    lists = fitted(settings).recommend(users=5, n=3, explain=True)
    liked = set(FRAME.query("user == 5 and rating > 2").item)
    for because in lists.because:
        parts = re.findall(r"(item|user) (\d+) \((\d+)%\)", because)
        shares = [int(share) for _, _, share in parts]
        assert 1 <= len(parts) <= 3 and shares == sorted(shares, reverse=True)
        assert all(int(n) in liked if side == "item" else n != "5" for side, n, _ in parts)


def test_shares_are_those_of_the_formula():
    rows = ["a,x", "a,y", "b,x", "b,z", "c,y", "c,z", "d,y", "d,z"]
    Path("ratings.csv").write_text("\n".join(["user,item", *rows]))
    models = {"M": {"model": "item-knn", "similarity": "dot"}}
    config = write_config(dataset={"path": "ratings.csv"}, models=models)
    assert cli("recommend", config, "--user", "a", "--explain").stdout.splitlines() == [
        "user,rank,item,score,because",
        "a,1,z,3,item y (67%); item x (33%)",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "IB", "--user", "nobody"], "lacks 1 user: `nobody`.*give a history"),
        (["--model", "IB", "--history", "1,nothing"], "lacks 1 item: `nothing`"),
        (["--model", "IB", "--history", "1", "--user", "1"], "not both"),
        (["--model", "POP", "--explain"], "POP .* cannot explain"),
        (["--model", "UBB"], "Did you mean `UB`"),
        ([], "Name one model"),
        (["--model", "IB", "--out", "ratings.csv"], "is not a file of lists"),
        (["--model", "UB", "--set", "models.UB.neighbors_of=profile", "--history", "1"], "profile"),
    ],
)
def test_what_cannot_be_answered_says_why(arguments, message):
    assert re.search(message, cli("recommend", write_config(), *arguments, status=2).stderr)


def test_ids_stay_text_in_the_csv():
    FRAME.assign(item=[f'=cmd,"{item}"' for item in FRAME.item]).to_csv("ratings.csv", index=False)
    for _ in range(2):
        cli("recommend", write_config(), "--model", "IB", "--out", "lists.csv", "-n", 2)
    assert pd.read_csv("lists.csv").item.str.fullmatch(r"'=cmd,\"\d+\"").all()
    printed = cli("recommend", write_config(), "--model", "IB", "--history", '"=cmd,""3"""').stdout
    assert set(pd.read_csv(io.StringIO(printed)).user) == {"new"}


def test_a_plugin_scores_histories_only_if_it_says_how():
    source = (ROOT / "examples/cooccurrence.py").read_text()
    Path("own.py").write_text(source)
    model, rows = fitted({"model": "cooccurrence"}, plugins="own.py"), FRAME[FRAME.user == 5]
    assert len(model.recommend(users=5)) == 10
    with pytest.raises(InputError, match="score_histories"):
        model.recommend(history=[1])
    Path("own.py").write_text(
        source + "\n    def score_histories(self, fitted, histories):\n"
        "        return (histories @ fitted[1]).toarray() * fitted[2]\n"
    )
    new = fitted({"model": "cooccurrence"}, plugins="own.py").recommend(
        history=dict(zip(rows.item, rows.rating))
    )
    assert new.item.equals(model.recommend(users=5).item)
