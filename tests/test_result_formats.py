"""Result folders of every released format keep opening."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, cli, run, snapshot

from recsys_cli import InputError, compare, load_results

TABLES = "metrics per_split per_user recommendations significance audit items users"
TABLES += " grid grid_per_user"


def sample(version):
    return load_results(shutil.copytree(ROOT / f"tests/format-{version}", f"format-{version}"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_sample_opens_whole_and_is_left_as_it_is(version):
    results = sample(version)
    before = snapshot(results.folder)
    assert results.manifest["format_version"] == version
    assert all(len(getattr(results, name)) for name in TABLES.split())
    values = results.metrics.query("metric == 'P@3'").value.tolist()
    assert compare(results).difference[0] == pytest.approx(values[0] - values[1])
    assert f"{values[0]:.4f}" in cli("table", results.folder, "--ours", "POP", "--spread").stdout
    assert "k: 2, all" in cli("table", results.folder, "--kind", "tuning").stdout
    cli("export", results.folder, "--out", "exported")
    assert Path("exported/split-2/qrels.txt").exists()
    assert snapshot(results.folder) == before


def test_format_1_is_read_in_todays_terms():
    results = sample(1)
    record, cold = results.record, results.users.query("ratings == 0").groupby("split").size()
    assert [split.cold_users for split in record.splits] == cold.tolist()
    assert (record.data.ratings, record.data.users, record.data.items) == (30, 12, 8)
    assert record.directions == {"P@3": 1, "Coverage@3": 1} and record.grids["=UB"].flat
    assert record.config.evaluation["cold_users"] == "include" and results.groups is None
    assert f"evaluated {cold.sum()} cold users" in " ".join(cli("table", "format-1").stdout.split())


@pytest.mark.parametrize("cold_users", ["skip", "include"])
def test_a_run_with_cold_users_is_not_compared_across_formats(cold_users):
    old = sample(1)
    config = old.config | {"dataset": {"threshold": 2}}
    config["evaluation"]["cold_users"] = cold_users
    new = run(config, data=pd.read_parquet("format-1/data.parquet"))
    with pytest.raises(InputError, match=r"treatment of cold users differs.*earlier release"):
        compare(old, new)
    with pytest.raises(InputError, match="format differs"):
        run(config, data=pd.read_parquet("format-1/data.parquet"), out="format-1", only="POP")


def test_a_time_split_of_format_1_says_that_it_leaked():
    manifest = sample(1).folder / "manifest.json"
    text = manifest.read_text().replace('"kfold"', '"leave-last-out"')
    manifest.write_text(text)
    assert "leaks" not in cli("table", "format-1").stdout
    manifest.write_text(text.replace('"read": 30', '"read": 31'))
    assert "leaks" in cli("table", "format-1").stdout
