"""The papers' results. These tests need RECSYS_DATA_DIR."""

import pytest
from helpers import ROOT, cli, read, run

from recsys_cli.data.catalogue import CATALOGUE

CONFIGS = ROOT / "configs"


def gaps(results):
    reference = results.config["reference"]
    return {
        (row.model, row.metric): abs(row.value - reference[row.model][row.metric])
        for row in results.metrics.itertuples()
        if row.metric in ("P@10", "nDCG@10")
    }


@pytest.mark.parametrize("name", ["ml-100k", "ml-1m", "cm100k", "lastfm-2k", "coat"])
def test_documented_counts(real_data, name):
    result = cli("datasets", "describe", name)
    assert "Warning" not in result.stderr
    assert all(f" {count:,}\n" in result.stdout for count in CATALOGUE[name].counts)


def test_samples_of_the_large_sets(real_data):
    rows = read(
        name=real_data / "samples/netflix-combined-sample.txt", format="netflix", method="temporal"
    )
    assert (len(rows), len({row[0] for row in rows})) == (108_870, 2120)
    rows = read(name=real_data / "samples/lastfm-1k-head.tsv", format="lastfm-1k")
    assert (len(rows), sum(row[2] for row in rows)) == (234, 4997)
    rows = read(name=real_data / "samples/ml-1m-first-533-users.dat", method="temporal")
    assert ("1", "1193", 5, 978300760) in rows
    assert ("1488844", "1", 3) in read(
        name=real_data / "samples/netflix-mv_0000001-head.txt", format="netflix"
    )


def test_sigir_figure_1(real_data):
    found = gaps(run(CONFIGS / "ml1m.yaml"))
    assert (
        len(found) == 24 and max(gap for (label, _), gap in found.items() if label != "AVG") < 0.015
    )


def test_sigir_figure_6(real_data):
    found = gaps(run(CONFIGS / "cm100k.yaml", cache=False))
    assert len(found) == 24 and max(found.values()) < 0.003


def test_sigir_2018_finds_that_popularity_and_average_change_places(real_data):
    overview = run(CONFIGS / "sigir2018.yaml", cache=False)
    for results in overview.conditions.values():
        found = gaps(results)
        assert len(found) == 5 and max(found.values()) < 0.003
    assert "POP > AVG" in overview.agreement_table().plain()


@pytest.mark.parametrize(
    ("name", "checked"),
    [
        (
            "ncf-ml-1m",
            {
                "POP": (0.4533, 0.2543),
                "UserKNN-Jaccard": (0.6724, 0.4065),
                "UserKNN-BM25": (0.6606, 0.3952),
                "ItemKNN": (0.6694, 0.3979),
                "RP3beta": (0.6758, 0.4011),
                "PureSVD": (0.6962, 0.4310),
                "iALS": (0.7132, 0.4385),
                "EASE": (0.7192, 0.4494),
            },
        ),
        (
            "umap22-ml-1m",
            {"POP": (0.159, 0.084), "ItemKNN": (0.292, 0.163), "RP3beta": (0.315, 0.184)},
        ),
        ("umap22-epinions", {"ItemKNN": (0.138, 0.133), "UserKNN": (0.164, 0.157)}),
        (
            "gowalla",
            {"POP": (0.0416, 0.0316), "UserKNN": (0.1685, 0.1370), "ItemKNN": (0.1409, 0.1165)},
        ),
    ],
)
def test_the_quick_rows_of_published_tables(real_data, name, checked):
    """The values are of the config's first two metrics, from plain statements of the formulas."""
    values = run(CONFIGS / f"{name}.yaml", only=list(checked), cache=False).metrics.groupby("model")
    for label, expected in checked.items():
        found = values.get_group(label).value[:2].tolist()
        assert found == pytest.approx(expected, abs=0.005 if label == "iALS" else 0.003), label


def test_shuffled_users_leave_knn_no_better_than_popularity(real_data):
    config = {
        "dataset": {"name": "ml-100k", "threshold": 3},
        "evaluation": {"metrics": ["P@10"], "users": "all"},
        "models": {
            "PUB": {"model": "user-knn", "similarity": "probabilistic", "k": 50, "mu": 100},
            "POP": {"model": "popularity"},
        },
    }
    assert run(config).metrics.value.tolist() == pytest.approx([0.24, 0.14], abs=0.02)
    pub, pop = run(config, overrides=["dataset.shuffle=true"]).metrics.value
    assert pub < pop and (pub, pop) == pytest.approx((0.065, 0.078), abs=0.015)


def test_coat_drops_its_overlap(real_data):
    assert (
        run(CONFIGS / "coat.yaml", only="POP").manifest["data"]["rows"]["dropped_from_test"] == 366
    )
