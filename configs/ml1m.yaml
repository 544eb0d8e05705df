# Cañamares and Castells, SIGIR 2017, Figure 1, with the parameters of Table 2 and Section 5.1.
name: ml1m
seed: 0
dataset:
  name: ml-1m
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
    k: 50
    grid:
      k: &user_k
        - {from: 10, to: 100, step: 10}
        - {from: 200, to: 1000, step: 100}
        - {from: 2000, to: 6000, step: 1000}
        - all
  PUB:
    model: user-knn
    similarity: probabilistic
    k: 50
    mu: 100
    grid: {k: *user_k, mu: [0, 100, 200]}
  HIB:
    model: item-knn
    similarity: cosine
    k: 100
    grid:
      k: &item_k
        - {from: 10, to: 100, step: 10}
        - {from: 200, to: 1000, step: 100}
        - {from: 2000, to: 3000, step: 1000}
        - all
  PIB:
    model: item-knn
    similarity: probabilistic
    k: 100
    mu: 200
    grid: {k: *item_k, mu: [0, 100, 200]}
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
    k: 20
    mu: 100
    min_neighbors: 5
    grid: {k: *user_k, mu: [0, 100, 200]}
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
    k: 40
    mu: 200
    min_neighbors: 5
    grid: {k: *item_k, mu: [0, 100, 200]}
  MF: {model: ials, factors: 20, alpha: 1, regularization: 0.1, iterations: 20}
tuning:
  metric: P@10
  select_on: validation  # The paper selected on test.
reference:  # Bar heights in Figure 1.
  RND: {P@10: 0.005, nDCG@10: 0.004}
  POP: {P@10: 0.1452, nDCG@10: 0.1531}
  AVG: {P@10: 0.0334, nDCG@10: 0.0264}
  HUB: {P@10: 0.2503, nDCG@10: 0.2897}
  PUB: {P@10: 0.2542, nDCG@10: 0.2908}
  HIB: {P@10: 0.2606, nDCG@10: 0.2905}
  PIB: {P@10: 0.2641, nDCG@10: 0.2963}
  nHUB: {P@10: 0.1804, nDCG@10: 0.2012}
  nPUB: {P@10: 0.2169, nDCG@10: 0.2324}
  nHIB: {P@10: 0.1314, nDCG@10: 0.1285}
  nPIB: {P@10: 0.1949, nDCG@10: 0.2089}
  MF: {P@10: 0.2812, nDCG@10: 0.3103}
