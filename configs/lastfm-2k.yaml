# A small, free stand-in for Last.fm 1K in Cañamares and Castells, SIGIR 2017.
# It has that experiment's parameters, but no published values.
name: lastfm-2k
seed: 0
dataset:
  name: lastfm-2k
  threshold: 0
split: {method: holdout, test_fraction: 0.2}
evaluation:
  metrics: [P@10, nDCG@10]
  candidates: all-items
  users: all
models:
  RND: {model: random}
  POP: {model: popularity}
  AVG: {model: average, min_ratings: 5}
  HUB:
    model: user-knn
    similarity: cosine
    k: 100
    grid:
      k: &user_k
        - {from: 10, to: 100, step: 10}
        - {from: 200, to: 1000, step: 100}
        - all
  PUB:
    model: user-knn
    similarity: probabilistic
    k: 500
    grid: {k: *user_k}
  HIB:
    model: item-knn
    similarity: cosine
    k: all
    grid:
      k: &item_k
        - {from: 10, to: 100, step: 10}
        - {from: 200, to: 1000, step: 100}
        - all
  PIB:
    model: item-knn
    similarity: probabilistic
    k: all
    grid: {k: *item_k}
  nHUB:
    model: user-knn
    similarity: cosine
    normalized: true
    k: 10
    min_neighbors: 5
    grid: {k: *user_k}
  nPUB:
    model: user-knn
    similarity: probabilistic
    normalized: true
    k: 10
    min_neighbors: 5
    grid: {k: *user_k}
  nHIB:
    model: item-knn
    similarity: cosine
    normalized: true
    k: 10
    min_neighbors: 2
    grid: {k: *item_k}
  nPIB:
    model: item-knn
    similarity: probabilistic
    normalized: true
    k: all
    min_neighbors: 5
    grid: {k: *item_k}
  MF: {model: ials, factors: 20, alpha: 1, regularization: 0.1, iterations: 20}
tuning:
  metric: P@10
  select_on: validation  # The paper selected on test.
