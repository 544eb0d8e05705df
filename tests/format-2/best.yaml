# Each search's winner by P@3, selected on validation data.
name: sample-best
seed: 0
dataset: {path: data.parquet, threshold: 2.0, min_user_ratings: 1, min_item_ratings: 1, shuffle: false}
split: {method: kfold, folds: 2, repeats: 1}
evaluation:
  metrics: [P@3, Coverage@3]
  candidates: all-items
  users: with-relevant
  cold_users: skip
  fill: none
  gain: linear
  groups:
    users: {quantiles: 2}
    items: {head: 0.2}
models:
  POP: {model: popularity, weights: graded}
  =UB: {model: user-knn, weights: graded, k: 2, similarity: cosine, normalized: false, shrinkage: 0.0,
    term_weighting: none, min_neighbors: 1, neighbors_of: target}
tuning: {selected_on: validation, refit: false}
reference:
  Quoted: {P@3: 0.5}
display: {=UB: UB$_k$}
