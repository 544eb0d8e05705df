# A template for your own ratings. `recsys init --data FILE` fills it in for you.
# Or set `path` here, then: recsys grid-search own-data.yaml
name: own-data
seed: 0

dataset:
  path: ratings.csv  # Relative to this file. Delimited text, JSON Lines, xlsx, Parquet and more.
  threshold: 0  # Ratings above this are relevant: 3 suits five stars, 0 suits clicks and plays.
  # Each run says how it read the file, and asks where that is unclear. To spell it out:
  # columns: {user: customer, item: product, rating: stars, timestamp: date}
  # separator: ";"
  # keep: {event: [purchase]}
  # missing: skip
  # duplicates: latest  # Or sum, or error.
  # min_user_ratings: 5
  # min_item_ratings: 5

split: {method: holdout, test_fraction: 0.2}
# split: {method: kfold, folds: 5}
# split: {method: temporal, test_fraction: 0.2}  # Needs timestamps, as does the next.
# split: {method: leave-last-out, n: 1}

evaluation:
  metrics: [P@10, R@10, nDCG@10, Coverage@10]

# `recsys run` uses each model's defaults, and `recsys grid-search` tunes it.
# `recsys models` lists all models and their parameters.
models:
  POP: {model: popularity}
  ItemKNN: {model: item-knn, grid: auto}
  RP3beta: {model: rp3beta, grid: auto}
  EASE: {model: ease, grid: auto}
  iALS: {model: ials, grid: auto}

tuning: {metric: nDCG@10, method: tpe, trials: 20}
