# A template for your own ratings. Set `path`, then: recsys run own-data.yaml
name: own-data
seed: 0

dataset:
  path: ratings.csv  # Relative to this file. Delimited text, gzip, zip or Parquet.
  threshold: 0  # Ratings above this are relevant: 3 suits five stars, 0 suits clicks and plays.
  # The layout is inferred, and each run says how it read the file. To override it:
  # columns: {user: customer, item: product, rating: stars, timestamp: date}
  # separator: ";"
  # duplicates: latest  # Or sum, or error.
  # min_user_ratings: 5
  # min_item_ratings: 5

split: {method: holdout, test_fraction: 0.2}
# split: {method: kfold, folds: 5}
# split: {method: temporal, test_fraction: 0.2}  # Needs timestamps, as does the next.
# split: {method: leave-last-out, n: 1}

evaluation:
  metrics: [P@10, R@10, nDCG@10, Coverage@10]

# `recsys models` lists all models and parameters. `recsys grid-search` sweeps the grids.
models:
  POP: {model: popularity}
  UserKNN:
    model: user-knn
    k: 50
    grid: {k: [10, 20, 50, 100, 200, 500]}
  ItemKNN:
    model: item-knn
    k: 100
    grid: {k: [10, 20, 50, 100, 200, 500], shrinkage: [0, 10, 100]}
  RP3beta:
    model: rp3beta
    grid: {k: [50, 200, 1000], beta: [0, 0.2, 0.4, 0.6]}
  iALS:
    model: ials
    factors: 32
    regularization: 10
    grid: {factors: [16, 32, 64], regularization: [1, 10, 100]}

tuning: {metric: nDCG@10}
