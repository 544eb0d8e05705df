# Cañamares and Castells, SIGIR 2017, Figures 6 and 8, with the parameters of Section 5.3.
name: cm100k
seed: 0
dataset:
  name: cm100k
  threshold: 2
split: {method: kfold, folds: 5, repeats: 10}
evaluation:
  metrics: [P@10, nDCG@10, Popularity@10]
  candidates: all-items
  users: all
models:
  RND: {model: random}
  POP: {model: popularity}
  AVG: {model: average, min_ratings: 5}
  HUB:
    model: user-knn
    similarity: cosine
    k: all
    grid:
      k: &user_k
        - {from: 10, to: 100, step: 10}
        - {from: 200, to: 1000, step: 100}
        - all
  PUB:
    model: user-knn
    similarity: probabilistic
    k: all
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
    k: all
    grid: {k: *user_k}
  nPUB:
    model: user-knn
    similarity: probabilistic
    normalized: true
    k: all
    grid: {k: *user_k}
  nHIB:
    model: item-knn
    similarity: cosine
    normalized: true
    k: 200
    grid: {k: *item_k}
  nPIB:
    model: item-knn
    similarity: probabilistic
    normalized: true
    k: all
    grid: {k: *item_k}
  MF: {model: ials, factors: 5, alpha: 10, regularization: 500, iterations: 20}
tuning:
  metric: P@10
  select_on: validation  # The paper selected on test.
reference:  # Bar heights in Figure 6, and the values of μ in Figure 8.
  RND: {P@10: 0.00568, nDCG@10: 0.00715}
  POP: {P@10: 0.01299, nDCG@10: 0.02247}
  AVG: {P@10: 0.01372, nDCG@10: 0.02372}
  HUB: {P@10: 0.01302, nDCG@10: 0.02122, Popularity@10: 74}
  PUB: {P@10: 0.01302, nDCG@10: 0.02157, Popularity@10: 73}
  HIB: {P@10: 0.00854, nDCG@10: 0.01174}
  PIB: {P@10: 0.01255, nDCG@10: 0.02026}
  nHUB: {P@10: 0.01357, nDCG@10: 0.02302, Popularity@10: 74}
  nPUB: {P@10: 0.01324, nDCG@10: 0.02198, Popularity@10: 70}
  nHIB: {P@10: 0.00719, nDCG@10: 0.00951}
  nPIB: {P@10: 0.0133, nDCG@10: 0.02218}
  MF: {P@10: 0.01409, nDCG@10: 0.02433}
