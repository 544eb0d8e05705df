# Cañamares and Castells, SIGIR 2017, Figure 2, with the parameters of Table 2 and Section 5.1.
name: lastfm
seed: 0
dataset:
  name: lastfm-1k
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
        - {from: 200, to: 900, step: 100}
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
        - {from: 2000, to: 10000, step: 1000}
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
reference:  # Bar heights in Figure 2.
  RND: {nDCG@10: 0.0003}
  POP: {nDCG@10: 0.0907}
  AVG: {nDCG@10: 0.0005}
  HUB: {nDCG@10: 0.2}
  PUB: {nDCG@10: 0.1707}
  HIB: {nDCG@10: 0.1432}
  PIB: {nDCG@10: 0.1766}
  nHUB: {nDCG@10: 0.179}
  nPUB: {nDCG@10: 0.147}
  nHIB: {nDCG@10: 0.0565}
  nPIB: {nDCG@10: 0.1219}
  MF: {nDCG@10: 0.2347}
