# Cañamares and Castells, SIGIR 2017, Figure 2, with the parameters of Table 2 and Section 5.1.
# The grids stop at 1,000 neighbours: the best k is at most 100, and all would take days.
name: netflix
seed: 0
dataset:
  name: netflix
  threshold: 3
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
  PUB:
    model: user-knn
    similarity: probabilistic
    k: 100
    mu: 200
    grid: {k: *user_k, mu: [0, 200]}
  HIB:
    model: item-knn
    similarity: cosine
    k: 100
    grid:
      k: &item_k
        - {from: 10, to: 100, step: 10}
        - {from: 200, to: 1000, step: 100}
  PIB:
    model: item-knn
    similarity: probabilistic
    k: 50
    mu: 20000
    grid: {k: *item_k, mu: [0, 20000]}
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
    mu: 200
    min_neighbors: 5
    grid: {k: *user_k, mu: [0, 200]}
  nHIB:
    model: item-knn
    similarity: cosine
    normalized: true
    k: 10
    min_neighbors: 5
    grid: {k: *item_k}
  nPIB:
    model: item-knn
    similarity: probabilistic
    normalized: true
    k: 100
    mu: 20000
    min_neighbors: 5
    grid: {k: *item_k, mu: [0, 20000]}
  MF: {model: ials, factors: 50, alpha: 1, regularization: 0.1, iterations: 20}
tuning:
  metric: P@10
  select_on: validation  # The paper selected on test.
reference:  # Bar heights in Figure 2.
  RND: {nDCG@10: 0.0011}
  POP: {nDCG@10: 0.1115}
  AVG: {nDCG@10: 0.0187}
  HUB: {nDCG@10: 0.2872}
  PUB: {nDCG@10: 0.2912}
  HIB: {nDCG@10: 0.2692}
  PIB: {nDCG@10: 0.2729}
  nHUB: {nDCG@10: 0.1775}
  nPUB: {nDCG@10: 0.2222}
  nHIB: {nDCG@10: 0.1232}
  nPIB: {nDCG@10: 0.1628}
  MF: {nDCG@10: 0.2945}
