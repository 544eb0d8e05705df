# The five splits of MovieLens 1M in Anelli et al., UMAP 2022, with the parameters and values of
# its Tables 4, 6 and 16. Their program counts a row among its own neighbours, so each kNN's k
# here is the printed one less 1. Their iALS has log confidence, which on binary data
# is the alpha below.
name: umap22-ml-1m
dataset: {name: umap22-ml-1m}
split: {method: given}
evaluation:
  metrics: [nDCG@10, R@10, P@10]
  candidates: training-items
  gain: binary
models:
  POP: {model: popularity}
  ItemKNN: {model: item-knn, k: 94}
  RP3beta: {model: rp3beta, k: 158, alpha: 1.4350197, beta: 0.3265517, normalized: true}
  iALS: {model: ials, factors: 51, iterations: 27, alpha: 1.040, regularization: 0.0495}
  SLIM: {model: slim, k: 518, alpha: 0.2978543, l1_ratio: 4.2e-5}
  EASE: {model: ease, regularization: 238.5621338}
reference:
  POP: {nDCG@10: 0.159, R@10: 0.084, P@10: 0.137}
  ItemKNN: {nDCG@10: 0.292, R@10: 0.163, P@10: 0.242}
  RP3beta: {nDCG@10: 0.315, R@10: 0.184, P@10: 0.256}
  iALS: {nDCG@10: 0.306, R@10: 0.179, P@10: 0.252}
  SLIM: {nDCG@10: 0.335, R@10: 0.189, P@10: 0.275}
  EASE: {nDCG@10: 0.336, R@10: 0.194, P@10: 0.274}
