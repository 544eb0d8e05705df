# Does your conclusion hold under other protocols? Set `dataset`, put your own models under
# `models`, and run: recsys grid-search robustness.yaml
# The agreement table then lists each pair of models whose significant winner reverses.
name: robustness
dataset:
  path: ratings.csv  # The time splits need a time column.
  threshold: 0  # Ratings above this are relevant: 3 suits five stars, and 0 suits clicks.
evaluation:
  metrics: [nDCG@10, R@10]
models:
  POP: {model: popularity}
  ItemKNN: {model: item-knn, grid: auto}
  RP3beta: {model: rp3beta, grid: auto}
  iALS: {model: ials, grid: auto}
tuning: {method: tpe, trials: 20}
conditions:
  Random split: {}
  Random split, sampled: {evaluation: {candidates: {sampled: 100}}}
  Time split: {split: {method: temporal}}
  Time split, sampled: {split: {method: temporal}, evaluation: {candidates: {sampled: 100}}}
  # Shuffled users share nothing but item popularity, so no model should beat POP here.
  Shuffled users: {dataset: {shuffle: true}}
