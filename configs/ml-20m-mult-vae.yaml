# The protocol of the Mult-VAE and EASE papers: test users never enter training, and a model sees
# 80% of each one's ratings. NOT RUN ON THE REAL DATA, so it carries no published values. The users
# are drawn by this config's seed, and are not the papers' own.
name: ml-20m-mult-vae
dataset:
  name: ml-20m
  min_rating: 4  # Lower ratings are deleted.
  min_user_ratings: 5
split: {method: held-out-users, test_fraction: 0.073, history_fraction: 0.8}  # About 10,000 users.
evaluation:
  metrics: [nDCG@100, CappedR@20, CappedR@50]
  candidates: training-items
  gain: binary
models:
  POP: {model: popularity, weights: binary}
  ItemKNN: {model: item-knn, weights: binary, grid: auto}
  iALS: {model: ials, weights: binary, grid: auto}
  EASE: {model: ease, grid: {regularization: [100, 200, 500, 1000, 2000]}}
tuning: {method: tpe, trials: 20, validation_fraction: 0.079}  # Another 10,000 users.
