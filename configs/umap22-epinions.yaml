# The five splits of Epinions in Anelli et al., UMAP 2022, with the parameters and values of
# its Tables 4, 6 and 16. Their program counts a row among its own neighbours, so each kNN's k
# here is the printed one less 1. The paper prints precision and recall in each other's
# columns; they are put right here.
name: umap22-epinions
dataset: {name: umap22-epinions}
split: {method: given}
evaluation:
  metrics: [nDCG@10, R@10, P@10]
  candidates: training-items
  gain: binary
models:
  POP: {model: popularity}
  ItemKNN: {model: item-knn, k: 136}
  UserKNN: {model: user-knn, k: 138, neighbors_of: profile}
  RP3beta: {model: rp3beta, k: 144, alpha: 0.8719344, beta: 0.2483698, normalized: true}
  iALS: {model: ials, factors: 178, iterations: 145, alpha: 1.0266, regularization: 0.0411}
  SLIM: {model: slim, k: 663, alpha: 0.0486771, l1_ratio: 1.08e-5}
  EASE: {model: ease, regularization: 238.5621338}
reference:
  POP: {nDCG@10: 0.045, R@10: 0.036, P@10: 0.029}
  ItemKNN: {nDCG@10: 0.138, R@10: 0.133, P@10: 0.090}
  UserKNN: {nDCG@10: 0.164, R@10: 0.157, P@10: 0.102}
  RP3beta: {nDCG@10: 0.163, R@10: 0.159, P@10: 0.102}
  iALS: {nDCG@10: 0.110, R@10: 0.101, P@10: 0.074}
  SLIM: {nDCG@10: 0.156, R@10: 0.148, P@10: 0.101}
  EASE: {nDCG@10: 0.164, R@10: 0.154, P@10: 0.104}
