# Confidence intervals for bounds, and the estimators' bounds under the talk's five settings.
format: 1
title: Bounds for interval data
notebook: interval_bounds
seed: 1
replications: 4000
n: 200
intercept: 1
slope: 1
x: {mean: 1, sd: 1}
estimators:
  ols: &ols {bounds: ols}
grid:
  part:
    least squares:
      grid:
        brackets:
          none: &none {coarsening.y.width: 0}
          y 0.1: {coarsening.y.width: 0.1}
          y 0.5: &y_medium {coarsening.y.width: 0.5}
          y 2: &y_wide {coarsening.y.width: 2}
          x and y 0.1: {coarsening.x.width: 0.1, coarsening.y.width: 0.1, replications: 2000}
          x and y 0.5: {coarsening.x.width: 0.5, coarsening.y.width: 0.5, replications: 2000}
    paired:
      replications: 600
      conf_int: {resamples: 199}
      estimators: &paired
        paired_mean: {bounds: paired_mean}
        paired_median: {bounds: paired_median}
        paired_weighted_median: {bounds: paired_weighted_median}
        paired_hodges_lehmann: {bounds: paired_hodges_lehmann}
      grid:
        brackets:
          none: *none
          y 0.5: *y_medium
          y 2: *y_wide
          x and y 0.5: &both_medium {coarsening.x.width: 0.5, coarsening.y.width: 0.5}
    all pairs:
      replications: 300
      conf_int: {resamples: 99}
      estimators: {theil_sen: {bounds: theil_sen}}
      grid:
        brackets: {none: *none, y 2: *y_wide}
    # The bounds of very large samples stand in for the ends of each identified set.
    population:
      n: 200000
      replications: 3
      conf_int: false
      estimators: &all
        ols: *ols
        theil_sen: {bounds: theil_sen}
        <<: *paired
      grid:
        brackets:
          none: *none
          y 0.1: {coarsening.y.width: 0.1, estimators: {ols: *ols}}
          y 0.5: *y_medium
          y 2: *y_wide
          x and y 0.1: {coarsening.x.width: 0.1, coarsening.y.width: 0.1, estimators: {ols: *ols}}
          x and y 0.5: *both_medium
    comparison:
      <<: &talk {n: 1000, intercept: 10, slope: 10, x.mean: 0, coarsening.y.width: 2, conf_int: false}
      replications: 200
      estimators: *all
      grid: &settings
        setting:
          standard: {}
          outliers in y: {contamination.y: {share: 0.1, multiply: 10}}
          outliers in x: {contamination.x: {share: 0.1, multiply: 10}}
          t errors: {y_error: {dist: t, df: 3}}
          Cauchy errors: {y_error: cauchy}
    # Each of these is a search of about a thousand fits.
    search:
      <<: *talk
      replications: 7
      estimators: {mm: {bounds: mm}}
      grid: *settings
