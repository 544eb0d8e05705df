# A whole experiment on synthetic ratings. It needs no download.
name: demo
dataset:
  name: demo
  threshold: 3  # Ratings above 3 are relevant.
split: {method: holdout, test_fraction: 0.2}
evaluation:
  metrics: [P@10, nDCG@10, Popularity@10]
models:
  RND: {model: random}
  POP: {model: popularity}
  HUB:
    model: user-knn
    k: 50
    grid: {k: [10, 20, 50, 100, 200, 500]}  # Read by `recsys grid-search` only.
  PUB:
    model: user-knn
    similarity: probabilistic
    k: 50
    mu: 100
    grid: {k: [10, 20, 50, 100, 200, 500], mu: [0, 100, 1000]}
  HIB: {model: item-knn, k: 100}
  PIB: {model: item-knn, similarity: probabilistic, k: 100, mu: 200}
  MF: {model: ials, factors: 8, regularization: 10}
