# Cañamares and Castells, SIGIR 2017, Figures 3 and 4: popularity bias with every neighbour.
name: ml1m-bias
seed: 0
dataset:
  name: ml-1m
  threshold: 3
split: {method: holdout, test_fraction: 0.2}
evaluation:
  metrics: [P@10, Popularity@10, MeanRating@10, PopularityCorrelation@10, RatingCorrelation@10]
  candidates: all-items
  users: all
models:
  RND: {model: random}
  POP: {model: popularity}
  AVG: {model: average, min_ratings: 5}
  HUB: {model: user-knn, similarity: cosine, k: all}
  PUB: {model: user-knn, similarity: probabilistic, k: all, mu: 100}
  HIB: {model: item-knn, similarity: cosine, k: all}
  PIB: {model: item-knn, similarity: probabilistic, k: all, mu: 200}
  nHUB: {model: user-knn, similarity: cosine, normalized: true, k: all, min_neighbors: 5}
  nPUB:
    model: user-knn
    similarity: probabilistic
    normalized: true
    k: all
    mu: 100
    min_neighbors: 5
  nHIB: {model: item-knn, similarity: cosine, normalized: true, k: all, min_neighbors: 5}
  nPIB:
    model: item-knn
    similarity: probabilistic
    normalized: true
    k: all
    mu: 200
    min_neighbors: 5
  MF: {model: ials, factors: 20, alpha: 1, regularization: 0.1, iterations: 20}
reference:  # The values of μ in Figures 3 and 4.
  HUB: {Popularity@10: 2794}
  PUB: {Popularity@10: 2786}
  nHUB: {Popularity@10: 920}
  nPUB: {Popularity@10: 1776}
  MF: {Popularity@10: 1594}
  HIB: {Popularity@10: 2266}
  nHIB: {Popularity@10: 3}
  PIB: {Popularity@10: 2787}
  nPIB: {Popularity@10: 2742}
