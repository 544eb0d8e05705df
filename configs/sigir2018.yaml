# Cañamares and Castells, SIGIR 2018: observed against true accuracy. CM100k's tracks were shown at
# random, and a real system would see only the ratings of those that a user already knew.
# Values are from the authors' example run.
name: sigir2018
dataset: {name: cm100k, threshold: 2}
split: {method: kfold, folds: 5, repeats: 10}
evaluation: {metrics: [nDCG@10], users: all, gain: exponential}
models:
  RND: {model: random}
  POP: {model: popularity, weights: binary}
  # The smoothing is the number of training ratings for each item.
  AVG: {model: average, weights: binary, min_ratings: 1, smoothing: 8.6}
  HUB: {model: user-knn, k: all}
  nHUB: {model: user-knn, k: all, normalized: true, min_neighbors: 3}
conditions:
  Observed:  # Tests on one fold of the known tracks' ratings.
    dataset: {keep: {known: [1]}}
    reference:
      RND: {nDCG@10: 0.0030}
      POP: {nDCG@10: 0.0398}
      AVG: {nDCG@10: 0.0230}
      HUB: {nDCG@10: 0.0275}
      nHUB: {nDCG@10: 0.0173}
  "True":  # Tests on that fold and on all other ratings.
    split: {test_only: {known: [0]}}
    reference:
      RND: {nDCG@10: 0.0147}
      POP: {nDCG@10: 0.0178}
      AVG: {nDCG@10: 0.0251}
      HUB: {nDCG@10: 0.0179}
      nHUB: {nDCG@10: 0.0184}
