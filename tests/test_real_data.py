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
