import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Tests run in several processes, whose BLAS threads would fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REAL_DATA = Path(folder).resolve() if (folder := os.environ.get("RECSYS_DATA_DIR")) else None


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Each test has its own folder and cache, no data sets, and no way to download any."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECSYS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("RECSYS_MIRROR", "offline://nowhere")
    monkeypatch.delenv("RECSYS_DATA_DIR", raising=False)
    monkeypatch.setattr("recsys_cli.data.store.RETRIES", 0)


@pytest.fixture
def real_data(monkeypatch):
    if REAL_DATA is None:
        pytest.skip("needs RECSYS_DATA_DIR")
    monkeypatch.setenv("RECSYS_DATA_DIR", str(REAL_DATA))
    return REAL_DATA
