# The papers' best models beside strong baselines on MovieLens 1M, all tuned on validation data.
# Run it with `recsys grid-search`.
name: ml1m-baselines
seed: 0
dataset:
  name: ml-1m
  threshold: 3
split: {method: holdout, test_fraction: 0.2}
evaluation:
  metrics: [P@10, nDCG@10, R@10, Coverage@10]
models:
  POP: {model: popularity}
  PUB:
    model: user-knn
    similarity: probabilistic
    grid:
      k: &k [10, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000]
      mu: &mu [0, 50, 100, 200, 500, 1000, 2000]
  PIB:
    model: item-knn
    similarity: probabilistic
    grid: {k: *k, mu: *mu}
  RM2:
    model: rm2
    smoothing: absolute-discounting
    neighborhood: knn
    grid: {k: [25, 50, 100, 200, 400], delta: [0.001, 0.01, 0.1, 1]}
  EASE:
    model: ease
    grid: {regularization: [100, 300, 1000, 3000, 10000]}
  RP3beta:
    model: rp3beta
    grid: {k: *k, alpha: [0, 0.5, 1, 1.5], beta: [0, 0.2, 0.4, 0.6, 0.8]}
  iALS:
    model: ials
    grid: {factors: [16, 32, 64, 128], alpha: [1, 3, 10, 30], regularization: [10, 30, 100, 300]}
tuning: {metric: nDCG@10, select_on: validation}
