# The LightGCN paper's split of Gowalla. Parameters and values are from Anelli et al., RecSys 2023
# (Tables 3 and 4), and for SLIM and EASE from the BARS leaderboard. Their program counts a row among
# its own neighbours, so each kNN's k here is the printed one less 1. Add your own model under
# `models`. SLIM and EASE take minutes and much memory: `--only` and `--skip-too-large` leave them out.
name: gowalla
dataset: {name: gowalla}
split: {method: given}
evaluation:
  metrics: [R@20, nDCG@20]
  gain: binary
models:
  POP: {model: popularity}
  UserKNN: {model: user-knn, k: 145, neighbors_of: profile}
  ItemKNN: {model: item-knn, similarity: dot, k: 507}
  RP3beta: {model: rp3beta, k: 777, alpha: 0.5663562, beta: 0.0010854, normalized: true}
  GF-CF: {model: gf-cf, alpha: 0.3, factors: 256}
  SLIM: {model: slim, k: all, alpha: 0.005, l1_ratio: 1e-6}
  EASE: {model: ease, regularization: 80}
reference:  # The last two have no model here, so the table quotes them.
  POP: {R@20: 0.0416, nDCG@20: 0.0316}
  UserKNN: {R@20: 0.1685, nDCG@20: 0.1370}
  ItemKNN: {R@20: 0.1409, nDCG@20: 0.1165}
  RP3beta: {R@20: 0.1829, nDCG@20: 0.1520}
  GF-CF: {R@20: 0.1849, nDCG@20: 0.1518}
  SLIM: {R@20: 0.1699, nDCG@20: 0.1382}
  EASE: {R@20: 0.1765, nDCG@20: 0.1467}
  LightGCN: {R@20: 0.1830, nDCG@20: 0.1554}
  UltraGCN: {R@20: 0.1862, nDCG@20: 0.1580}
