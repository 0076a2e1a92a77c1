# How often each estimator's default 95% interval covers, on data that meet its own assumptions.
format: 1
title: Coverage of the default confidence intervals
notebook: coverage
seed: 1
replications: 4000
intercept: 2
slope: 1.5
x: {dist: uniform, loc: 0, scale: 20}
estimators: [ols]
grid:
  n: [20, 100, 1000]
  errors:
    x exact:
      y_error.sd: 4
      estimators:
        - ols
        - theil_sen
        - huber
        - mm
        - lts
        - lms
        - paired_mean
        - paired_median
        - paired_weighted_median
        - paired_wwthl
        - paired_hodges_lehmann
    # Each replication costs 999 refits.
    x exact, bootstrap:
      y_error.sd: 4
      replications: 500
      estimators: [repeated_median]
    y exact:
      x_error.sd: 2
      y_error.sd: 0
      estimators: [ols_inverse]
    equal:
      x_error.sd: 2
      y_error.sd: 2
      estimators: [orthogonal]
    ratio is slope squared:
      x_error.sd: 2
      y_error.sd: 3
      estimators: [geometric_mean]
    ratio is slope:
      x_error.sd: 2
      y_error.variance: 6
      estimators: [passing_bablok]
    known:
      x_error.sd: 2
      y_error.sd: 4
      estimators:
        deming: {ratio: $error_ratio}
        york: {sx: $x_error_sd, sy: $y_error_sd}
        # The λ at which P₄ has the true slope as its root, at this design's population moments.
        oblique: {lam: 0.5812}
    unknown:
      x_error.sd: 2
      y_error.sd: 4
      replications: 2000
      estimators: [moment_deming, moment_oblique, adaptive_deming]
