"""The linear models, beyond the contract."""

import numpy as np
import pandas as pd
import pytest
from helpers import run

from recsys_cli import InputError


def test_ease_refuses_a_matrix_that_cannot_fit():
    frame = pd.DataFrame({"user": np.arange(2_000_000) % 7, "item": np.arange(2_000_000)})
    with pytest.raises(InputError, match=r"EASE .* needs about 32,0\d\d\.\d GB"):
        run({"models": {"EASE": {"model": "ease"}}}, data=frame)
