# Cañamares and Castells, RecSys 2020: the order of systems depends on the number of candidates.
# Each user's candidates are their test items and N others. Values are from the authors' example run.
name: recsys2020
dataset: {name: ml-1m, threshold: 3}
split: {method: kfold, folds: 5}
evaluation: {metrics: [nDCG@10], users: all, gain: binary}
models:
  RND: {model: random}
  POP: {model: popularity}  # Theirs counts every rating; this one sums weights.
  AVG: {model: average, weights: binary, min_ratings: 1, smoothing: 1}
  HUB: {model: user-knn, k: 100}  # Theirs takes its cosine on raw ratings.
  iALS: {model: ials, factors: 50, regularization: 1, alpha: 1}
  iALS-0: {model: ials, factors: 10, regularization: 1, alpha: 100}  # They tuned this for N = 0.
conditions:
  N = 0:
    evaluation: {candidates: test-ratings}
    reference:
      RND: {nDCG@10: 0.6939}
      POP: {nDCG@10: 0.7951}
      AVG: {nDCG@10: 0.8474}
      HUB: {nDCG@10: 0.8403}
      iALS: {nDCG@10: 0.8393}
      iALS-0: {nDCG@10: 0.8698}
  N = 100:
    evaluation: {candidates: {sampled: 100}}
    reference:
      RND: {nDCG@10: 0.1358}
      POP: {nDCG@10: 0.5619}
      AVG: {nDCG@10: 0.3602}
      HUB: {nDCG@10: 0.7180}
      iALS: {nDCG@10: 0.7403}
      iALS-0: {nDCG@10: 0.6563}
  N = 1000:
    evaluation: {candidates: {sampled: 1000}}
    reference:
      RND: {nDCG@10: 0.0201}
      POP: {nDCG@10: 0.3004}
      AVG: {nDCG@10: 0.0830}
      HUB: {nDCG@10: 0.4788}
      iALS: {nDCG@10: 0.5289}
      iALS-0: {nDCG@10: 0.3011}
  All items:
    evaluation: {candidates: all-items}
    reference:
      RND: {nDCG@10: 0.0057}
      POP: {nDCG@10: 0.1710}
      AVG: {nDCG@10: 0.0158}
      HUB: {nDCG@10: 0.3176}
      iALS: {nDCG@10: 0.3605}
      iALS-0: {nDCG@10: 0.1431}
