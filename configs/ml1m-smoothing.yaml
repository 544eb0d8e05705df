# The smoothing study of Valcarce, Parapar and Barreiro, ECIR 2015,
# on MovieLens 1M. `recsys grid-search` draws its curves.
name: ml1m-smoothing
seed: 0
dataset:
  name: ml-1m
  threshold: 0
split: {method: holdout, test_fraction: 0.2}
evaluation:
  metrics: [P@5, nDCG@5]
  candidates: test-items
  users: with-relevant
models:
  RM1-JM:
    model: rm1
    smoothing: jelinek-mercer
    lambda: 0.1
    neighborhood: ppc
    clusters: 50
    grid: {lambda: {from: 0, to: 1, step: 0.1}}
  RM1-DP:
    model: rm1
    smoothing: dirichlet
    mu: 100
    neighborhood: ppc
    clusters: 50
    grid: {mu: {from: 0, to: 1000, step: 100}}
  RM1-AD:
    model: rm1
    smoothing: absolute-discounting
    delta: 0.1
    neighborhood: ppc
    clusters: 50
    grid: {delta: {from: 0, to: 1, step: 0.1}}
  RM2-JM:
    model: rm2
    smoothing: jelinek-mercer
    lambda: 0.1
    neighborhood: ppc
    clusters: 50
    grid: {lambda: {from: 0, to: 1, step: 0.1}}
  RM2-DP:
    model: rm2
    smoothing: dirichlet
    mu: 100
    neighborhood: ppc
    clusters: 50
    grid: {mu: {from: 0, to: 1000, step: 100}}
  RM2-AD:
    model: rm2
    smoothing: absolute-discounting
    delta: 0.1
    neighborhood: ppc
    clusters: 50
    grid: {delta: {from: 0, to: 1, step: 0.1}}
  POP: {model: popularity}
tuning:
  metric: P@5
  select_on: test  # As in the paper. Use `validation` for values to report.
reference:  # Parapar et al., IPM 2013, at the best lambda. ECIR 2015 gives only curves.
  POP: {P@5: 0.205, nDCG@5: 0.192}
  RM1-JM: {P@5: 0.258, nDCG@5: 0.243}
  RM2-JM: {P@5: 0.294, nDCG@5: 0.275}
