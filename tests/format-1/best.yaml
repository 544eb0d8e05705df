# Each grid's point with the best mean P@3 over splits, selected on validation data.
name: sample-best
seed: 0
dataset: {path: data.parquet, threshold: 2.0, min_user_ratings: 1, min_item_ratings: 1, shuffle: false}
split: {method: kfold, folds: 2, repeats: 1}
evaluation:
  metrics: [P@3, Coverage@3]
  candidates: all-items
  users: with-relevant
  gain: linear
models:
  POP: {model: popularity}
  =UB: {model: user-knn, k: 2, similarity: cosine, normalized: false, shrinkage: 0.0, min_neighbors: 1,
    neighbors_of: target}
reference: {}
