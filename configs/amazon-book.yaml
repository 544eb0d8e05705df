# The LightGCN paper's split of Amazon Book. Parameters and values are from Anelli et al., RecSys 2023
# (Tables 3 and 4), and for SLIM and EASE from the BARS leaderboard. Their program counts a row among
# its own neighbours, so each kNN's k here is the printed one less 1. Add your own model under
# `models`. SLIM and EASE take minutes and much memory: `--only` and `--skip-too-large` leave them out.
name: amazon-book
dataset: {name: amazon-book}
split: {method: given}
evaluation:
  metrics: [R@20, nDCG@20]
  gain: binary
models:
  POP: {model: popularity}
  UserKNN: {model: user-knn, k: 145, neighbors_of: profile}
  ItemKNN: {model: item-knn, k: 124}
  RP3beta: {model: rp3beta, k: 496, alpha: 0.4447790, beta: 0.5968194, normalized: true}
  GF-CF: {model: gf-cf, alpha: 0, factors: 256}
  SLIM: {model: slim, k: all, alpha: 0.001, l1_ratio: 0.001}
  EASE: {model: ease, regularization: 50}
reference:  # The last two have no model here, so the table quotes them.
  POP: {R@20: 0.0051, nDCG@20: 0.0044}
  UserKNN: {R@20: 0.0582, nDCG@20: 0.0477}
  ItemKNN: {R@20: 0.0634, nDCG@20: 0.0524}
  RP3beta: {R@20: 0.0683, nDCG@20: 0.0565}
  GF-CF: {R@20: 0.0710, nDCG@20: 0.0584}
  SLIM: {R@20: 0.0755, nDCG@20: 0.0602}
  EASE: {R@20: 0.0710, nDCG@20: 0.0567}
  LightGCN: {R@20: 0.0411, nDCG@20: 0.0315}
  UltraGCN: {R@20: 0.0681, nDCG@20: 0.0556}
