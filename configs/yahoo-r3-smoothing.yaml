# The smoothing study of Valcarce, Parapar and Barreiro, ECIR 2015,
# on Yahoo! R3. `recsys grid-search` draws its curves.
name: yahoo-r3-smoothing
seed: 0
dataset:
  name: yahoo-r3
  threshold: 0  # As in the paper. Test songs were drawn at random: use 3 to measure preferences.
split: {method: given}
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
  RND: {model: random}
tuning:
  metric: P@5
  select_on: test  # As in the paper. Use `validation` for values to report.
