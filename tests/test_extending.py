"""Users' own models, other tools' runs, and the Python API."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from helpers import MODELS, ROOT, cli, ratings_frame, run, search, write_config

import recsys_cli
from recsys_cli import InputError, Model

EXAMPLE = (ROOT / "examples/cooccurrence.py").read_text()
OWN = {"own": {"model": "cooccurrence", "grid": {"damping": [0, 0.5, 1]}}}


def test_a_plugin_gets_grids_a_cache_and_typed_parameters():
    cached = EXAMPLE.replace("    name =", "    cache_version = 1\n    name =")
    Path("own.py").write_text(cached)
    config, options = write_config(models=OWN | MODELS), {"plugins": ["own.py"]}
    assert len(search(config, **options).grid) == 6
    run(config, **options)
    assert run(config, **options).manifest["work"]["computed"] == 0
    before = run(config, **options).recommendations
    Path("own.py").write_text(cached.replace("* factors", "/ factors"))
    edited = run(config, **options)
    assert edited.manifest["work"]["computed"] == 1 and not edited.recommendations.equals(before)
    with pytest.raises(InputError, match=r"damping.*greater than or equal to 0"):
        run(config, overrides=["models.own.damping=-1"], **options)
    assert "damping = 0.5" in cli("models", "--plugin", "own.py").stdout


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("* factors", "* factors * np.nan", 2, "returned NaN"),
        (".toarray() * factors", ".toarray()[:, 1:]", 2, "of shape"),
        ("* factors", "* undefined", 1, "own.py, line 26: NameError"),
        ("def fit", "def fit fit", 2, "own.py, line 19: SyntaxError"),
        ("def score", "def scores", 2, "lacks a method `score"),
        ('name = "cooccurrence"', 'name = "ease"', 2, "already"),
        ("(Model)", "", 2, "no subclass"),
    ],
)
def test_faulty_plugins_give_clear_errors(old, new, status, message):
    Path("own.py").write_text(EXAMPLE.replace(old, new))
    assert (
        message in cli("run", write_config(models=OWN), "--plugin", "own.py", status=status).stderr
    )


def test_an_entry_point_needs_no_flag(monkeypatch):
    Path("site/own-1.dist-info").mkdir(parents=True)
    Path("site/published.py").write_text(EXAMPLE)
    Path("site/own-1.dist-info/METADATA").write_text("Name: own\nVersion: 1\n")
    Path("site/own-1.dist-info/entry_points.txt").write_text(
        "[recsys.models]\nx = published:Cooccurrence\n"
    )
    monkeypatch.syspath_prepend(Path("site").resolve())
    assert run(write_config(models=OWN)).metrics.value.min() > 0


def test_a_class_made_in_a_function_is_never_served_stale_results():
    def lists(sign):
        class Tilt(Model):
            name = "tilt"

            def fit(self, train):
                return sign * np.arange(len(train.item_ids))

            def score(self, fitted, users):
                return np.tile(fitted, (len(users), 1))

        return run(write_config(models={"T": {"model": "tilt"}}), plugins=[Tilt]).recommendations

    assert not lists(1).item.equals(lists(-1).item)


TILT = """
import numpy as np
from recsys_cli import Model
{top}

class Tilt(Model):
    name = "{name}"

    def fit(self, train):
        {inside}
        return util.SIGN * int(open("sign.txt").read()) * np.arange(len(train.item_ids))

    def score(self, fitted, users):
        return np.tile(fitted, (len(users), 1))
"""


@pytest.mark.parametrize("imports", [("import util", "pass"), ("", "import util")])
def test_plugins_get_their_own_helpers_and_no_stale_results(imports):
    def top_scores(**signs):
        for name, sign in signs.items():
            Path(name).mkdir(exist_ok=True)
            Path(name, "util.py").write_text(f"SIGN = {sign}")
            Path(name, "own.py").write_text(
                TILT.format(name=name, top=imports[0], inside=imports[1])
            )
        config = write_config(models={name: {"model": name} for name in signs})
        lists = run(config, plugins=[f"{name}/own.py" for name in signs]).recommendations
        return np.sign(lists.groupby("model").score.mean()).tolist()

    Path("sign.txt").write_text("1")
    assert top_scores(a="+1", b="-1") == [1, -1]
    assert top_scores(a="-1", b="+1") == [-1, 1]
    Path("sign.txt").write_text("-1")
    assert top_scores(a="-1", b="+1") == [1, -1]


@pytest.mark.parametrize("method", ["holdout", "temporal"])
def test_a_plugin_can_use_times_neighbours_and_item_weights(method):
    seen = []

    class Near(recsys_cli.Weighted):
        name = "near"

        def fit(self, train):
            seen.append((train.times, train.ratings, set(train.weights.data)))
            return recsys_cli.ItemWeights(recsys_cli.nearest_neighbors(train, "item", 10).T)

    models = {
        label: one | {"weights": "binary"}
        for label, one in [("A", {"model": "near"}), ("B", MODELS["IB"])]
    }
    values = run(
        write_config(models=models, split={"method": method}), plugins=[Near]
    ).metrics.value
    assert values[:2].tolist() == pytest.approx(values[2:].tolist())
    ((times, ratings, weights),) = seen
    assert weights == {1} and np.array_equal(times.indices, ratings.indices)
    assert set(times.data) <= set(ratings_frame().timestamp)


def test_a_returned_table_keeps_meaning_its_own_run():
    options = {"report": False, "quiet": True}
    a, b = (
        recsys_cli.run(write_config(models={"M": MODELS[label]}), **options)
        for label in ("POP", "UB")
    )
    tests = recsys_cli.compare(a, b, test="t")
    assert tests.difference.tolist() == pytest.approx((a.value - b.value).tolist())
    assert tests.difference.all()


def test_the_api_takes_a_dict_and_a_frame_and_returns_frames():
    config = {
        "dataset": {"threshold": 2},
        "models": MODELS | {"G": {"model": "ease", "grid": {"regularization": np.array([1, 9])}}},
    }
    frame = ratings_frame()
    metrics = recsys_cli.grid_search(config, frame, report=False)
    assert list(metrics) == ["model", "metric", "value", "ci_low", "ci_high", "users"]
    assert frame.equals(ratings_frame()) and len(recsys_cli.compare(metrics, baseline="POP")) == 12
    assert run(Path(metrics.attrs["folder"], "best.yaml")).metrics.equals(metrics)
    with pytest.raises(InputError, match="row 4: the rating is missing"):
        recsys_cli.run(config, frame.assign(rating=frame.rating.mask(frame.index == 3)))


TREC_NAMES = {"P@5": "P_5", "nDCG@10": "ndcg_cut_10", "R@10": "recall_10", "MRR@10": "recip_rank"}


def awkward_experiment(**evaluation):
    """Half stars, ties between scores, short lists and ids that TREC cannot hold."""
    frame = ratings_frame()
    frame["rating"] -= frame.index % 2 / 2
    frame["item"] = [f'"a b"\t%20 é{item}' for item in frame.item]
    frame.to_csv("ratings.csv", index=False)
    sections = {
        "evaluation": {"metrics": list(TREC_NAMES)} | evaluation,
        "split": {"method": "kfold", "folds": 2},
    }
    models = {
        "tied": {"model": "user-knn", "k": 2, "normalized": True},
        "RM": {"model": "rm1", "clusters": 3},
    }
    return run(write_config(models=models, **sections), out="ours"), sections


@pytest.mark.parametrize("evaluation", [{}, {"users": "all", "gain": "binary"}])
def test_trec_eval_on_an_export_gives_our_metrics(evaluation):
    results, _ = awkward_experiment(**evaluation)
    cli("export", "ours", "--format", "trec", "--out", "x")
    for row in results.per_split.itertuples():
        folder, name = Path(f"x/split-{row.split}"), TREC_NAMES[row.metric]
        qrels = pytrec_eval.parse_qrel((folder / "qrels.txt").read_text().splitlines())
        lists = pytrec_eval.parse_run((folder / f"runs/{row.model}.run").read_text().splitlines())
        theirs = pytrec_eval.RelevanceEvaluator(qrels, {name}).evaluate(lists)
        assert sum(user[name] for user in theirs.values()) / len(qrels) == pytest.approx(
            row.value, abs=1e-9
        )


@pytest.mark.parametrize(("layout", "ending"), [("trec", "run"), ("tsv", "tsv")])
def test_importing_an_export_gives_the_metrics_again(layout, ending):
    results, sections = awkward_experiment()
    cli("export", "ours", "--format", layout, "--out", "x")
    models = {
        label: {"model": "file", "path": f"x/split-{{split}}/runs/{label}.{ending}"}
        for label in results.labels
    }
    assert run(write_config(models=models, **sections)).metrics.equals(results.metrics)
    given = {part: [f"x/split-{n}/{part}.tsv" for n in (1, 2)] for part in ("train", "test")}
    sections |= {"split": {"method": "given", **given}, "dataset": {"threshold": 2}}
    assert run(write_config(models=models, **sections)).metrics.equals(results.metrics)


def test_an_export_overwrites_nothing_and_notices_changed_data():
    run(write_config(), out="ours")
    cli("export", "ours", "--out", "x")
    Path("x/split-1/qrels.txt").write_text("mine")
    assert "exists and differs" in cli("export", "ours", "--out", "x", status=2).stderr
    ratings_frame(1).to_csv("ratings.csv", index=False)
    assert "data has changed" in cli("export", "ours", "--out", "y", status=2).stderr


def test_a_table_of_scores_is_masked_like_any_model():
    pop = run(write_config(models={"M": MODELS["POP"]}), out="pop")
    items = pop.items.query("popularity > 0")[["item", "popularity"]].rename(
        columns={"popularity": "score"}
    )
    table = pd.DataFrame({"user": [*pop.users.user, "stranger"]}).merge(items, how="cross")
    table.to_csv("scores.csv", index=False)
    config = write_config(models={"M": {"model": "file", "path": "scores.csv"}})
    assert run(config).recommendations.equals(pop.recommendations)
    table.assign(score=-table.score).to_csv("scores.csv", index=False)
    assert not run(config).metrics.equals(pop.metrics)
    with pytest.raises(InputError, match="1 file for 5 splits"):
        run(config, overrides=["split.method=kfold"])
    table.assign(item=1.5).drop_duplicates("user").to_csv("scores.csv", index=False)
    with pytest.raises(InputError, match=r"item `1\.5`; the data's look like user"):
        run(config)
    table.to_parquet("scores.csv")
    assert run(config).recommendations.equals(pop.recommendations)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_a_trec_run_is_recognised_however_it_was_saved(encoding, newline):
    pop = run(write_config(models={"M": MODELS["POP"]}), out="pop")
    cli("export", "pop", "--out", "x")
    text = Path("x/split-1/runs/M.run").read_text()
    Path("saved.run").write_text(text, encoding, newline=newline)
    config = write_config(models={"M": {"model": "file", "path": "saved.run"}})
    assert run(config).metrics.equals(pop.metrics)
