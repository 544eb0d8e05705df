"""Config, data, splits, models, results: the Python API, which the commands call."""
