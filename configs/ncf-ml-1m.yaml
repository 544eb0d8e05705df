# He et al.'s split of MovieLens 1M: one held-out item among 99 fixed negatives. Parameters and
# values are from Ferrari Dacrema et al., TOIS 2021 (additional material, Tables 55, 58 and 59).
# Add your own model under `models` to put it beside them.
name: ncf-ml-1m
dataset: {name: ncf-ml-1m}
split: {method: given}
evaluation:
  metrics: [Hit@10, nDCG@10]
  candidates: given
  gain: binary
models:
  POP: {model: popularity}
  # Their user kNN takes neighbours from the other side, which is `neighbors_of: profile`.
  UserKNN-Jaccard: {model: user-knn, similarity: jaccard, k: 259, neighbors_of: profile}
  UserKNN-BM25: {model: user-knn, k: 516, term_weighting: bm25, neighbors_of: profile}
  ItemKNN: {model: item-knn, k: 111, shrinkage: 298, term_weighting: bm25}
  RP3beta: {model: rp3beta, k: 546, alpha: 1.0807, beta: 0.7029, normalized: true}
  PureSVD: {model: pure-svd, factors: 52}
  iALS: {model: ials, factors: 46, iterations: 10, alpha: 4.7655, regularization: 1e-5}
  SLIM: {model: slim, k: 544, alpha: 0.0788, l1_ratio: 1.19e-5}
  EASE: {model: ease, regularization: 1320}
  iALS-2022:  # The parameters of Rendle et al. 2022.
    model: ials
    factors: 192
    iterations: 12
    alpha: 3.333
    regularization: 0.0091
    regularization_exponent: 1
reference:
  POP: {Hit@10: 0.4533, nDCG@10: 0.2542}
  UserKNN-Jaccard: {Hit@10: 0.6725, nDCG@10: 0.4066}
  UserKNN-BM25: {Hit@10: 0.6606, nDCG@10: 0.3951}
  ItemKNN: {Hit@10: 0.6694, nDCG@10: 0.3979}
  RP3beta: {Hit@10: 0.6758, nDCG@10: 0.4011}
  PureSVD: {Hit@10: 0.6937, nDCG@10: 0.4303}
  iALS: {Hit@10: 0.7109, nDCG@10: 0.4382}
  SLIM: {Hit@10: 0.7162, nDCG@10: 0.4468}
  EASE: {Hit@10: 0.7192, nDCG@10: 0.4494}
  NeuMF: {Hit@10: 0.7093, nDCG@10: 0.4349}  # It has no model here, so the table quotes it.
