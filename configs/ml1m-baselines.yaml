# The papers' best models beside strong baselines on MovieLens 1M. Each has the same budget on
# validation data, in its own search space. Run it with `recsys grid-search`.
name: ml1m-baselines
seed: 0
dataset:
  name: ml-1m
  threshold: 3
split: {method: holdout, test_fraction: 0.2}
evaluation:
  metrics: [nDCG@10, P@10, R@10, Coverage@10]
models:
  POP: {model: popularity}
  PUB: {model: user-knn, similarity: probabilistic, grid: auto}
  PIB: {model: item-knn, similarity: probabilistic, grid: auto}
  RM2: {model: rm2, neighborhood: knn, grid: auto}
  ItemKNN: {model: item-knn, grid: auto}
  RP3beta: {model: rp3beta, grid: auto}
  EASE: {model: ease, grid: auto}
  SLIM: {model: slim, grid: auto}
  PureSVD: {model: pure-svd, grid: auto}
  GF-CF: {model: gf-cf, grid: auto}
  iALS: {model: ials, grid: auto}
tuning: {method: tpe, trials: 30}
