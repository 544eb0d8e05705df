# The LightGCN paper's split of Yelp 2018. Parameters and values are from Anelli et al., RecSys 2023
# (Tables 3 and 4), and for SLIM and EASE from the BARS leaderboard. Their program counts a row among
# its own neighbours, so each kNN's k here is the printed one less 1. Add your own model under
# `models`. SLIM and EASE take minutes and much memory: `--only` and `--skip-too-large` leave them out.
name: yelp2018
dataset: {name: yelp2018}
split: {method: given}
evaluation:
  metrics: [R@20, nDCG@20]
  gain: binary
models:
  POP: {model: popularity}
  UserKNN: {model: user-knn, k: 145, neighbors_of: profile}
  ItemKNN: {model: item-knn, k: 143}
  RP3beta: {model: rp3beta, k: 342, alpha: 0.7681733, beta: 0.4181396, normalized: true}
  GF-CF: {model: gf-cf, alpha: 0.3, factors: 256}
  SLIM: {model: slim, k: all, alpha: 0.01, l1_ratio: 1e-4}
  EASE: {model: ease, regularization: 300}
reference:  # The last two have no model here, so the table quotes them.
  POP: {R@20: 0.0125, nDCG@20: 0.0101}
  UserKNN: {R@20: 0.0630, nDCG@20: 0.0528}
  ItemKNN: {R@20: 0.0610, nDCG@20: 0.0507}
  RP3beta: {R@20: 0.0671, nDCG@20: 0.0559}
  GF-CF: {R@20: 0.0697, nDCG@20: 0.0571}
  SLIM: {R@20: 0.0646, nDCG@20: 0.0541}
  EASE: {R@20: 0.0657, nDCG@20: 0.0552}
  LightGCN: {R@20: 0.0649, nDCG@20: 0.0530}
  UltraGCN: {R@20: 0.0683, nDCG@20: 0.0561}
