# How often each estimator's default 95% interval and band cover, on ordinary data.
# The designs are in slopewise/papers/coverage_designs.py.
format: 1
title: Coverage of the default confidence intervals
notebook: coverage
seed: 1
replications: 1000
n: 200
intercept: 0.3
slope: 1.03
generator:
  function: slopewise.papers.coverage_designs:generate
  batched: true
  design: textbook
  errors: y
estimators: [ols]
# The band is judged near the first decile, the median and the last decile of x.
targets: {low: {at: 1}, middle: {at: 5}, high: {at: 9}}

grid:
  part:
    # Each estimator on data whose errors lie where it assumes. It meets outliers only if it
    # claims to resist them, or to know when it is identified.
    true line:
      grid:
        n: [20, 40, 200]
        errors:
          y:
            grid:
              kind:
                ordinary:
                  estimators:
                    ols:
                    theil_sen:
                    repeated_median:
                    quantile:
                    huber:
                    mallows:
                    mm:
                    lts:
                    lms:
                    paired_mean:
                    paired_median:
                    paired_weighted_median:
                    paired_wwthl:
                    paired_hodges_lehmann:
                    moment_deming:
                    moment_oblique:
                    adaptive_deming: &adaptive {keep: [identified]}
                  grid: &ordinary
                    design:
                      textbook:
                        targets: {low: {at: 6}, middle: {at: 10}, high: {at: 14}}
                      constant CV: &constant_cv
                        generator.design: constant CV
                        targets: {low: {at: 1.6}, middle: {at: 10}, high: {at: 63}}
                      SD rising: {generator.design: SD rising}
                      SD falling: {generator.design: SD falling}
                      skewed x:
                        generator.design: skewed x
                        targets: &skewed {low: {at: 0.3}, middle: {at: 1}, high: {at: 3.6}}
                      skewed x, constant CV: &skewed_cv
                        generator.design: skewed x, constant CV
                        targets: *skewed
                      t3 errors: {generator.design: t3 errors}
                      rounded:
                        generator.design: rounded
                        targets: {low: {at: 132}, middle: {at: 140}, high: {at: 148}}
                      coarsely rounded: {generator.design: coarsely rounded}
                outliers in y:
                  estimators:
                    theil_sen:
                    repeated_median:
                    huber:
                    mallows:
                    mm:
                    lts:
                    lms:
                    paired_median:
                    paired_weighted_median:
                    paired_wwthl:
                    paired_hodges_lehmann:
                    adaptive_deming: *adaptive
                  grid:
                    design:
                      y outliers: &y_outliers {generator.design: y outliers}
                      y raised: &y_raised {generator.design: y raised}
                outliers in x:
                  estimators:
                    theil_sen:
                    repeated_median:
                    mallows:
                    mm:
                    lts:
                    lms:
                    paired_median:
                    paired_wwthl:
                    paired_hodges_lehmann:
                    adaptive_deming: *adaptive
                  grid: {design: {x raised: &x_raised {generator.design: x raised}}}
                curvature: &curvature
                  estimators: {adaptive_deming: *adaptive}
                  grid:
                    design:
                      mild curve:
                        generator.design: mild curve
                        targets: {low: {at: 1.1}, middle: {at: 2.7}, high: {at: 5.3}}
          x:
            generator.errors: x
            estimators: [ols_inverse]
            grid: *ordinary
          both:
            generator.errors: both
            grid:
              kind:
                ordinary:
                  estimators:
                    geometric_mean:
                    orthogonal:
                    deming: &deming {ratio: 1}
                    oblique: &oblique {lam: 0.5}
                    passing_bablok:
                    moment_deming:
                    moment_oblique:
                    adaptive_deming: *adaptive
                  grid: *ordinary
                proportional:
                  estimators: {weighted_deming: {method: deming, ratio: 1, cv: true}}
                  grid: {design: {constant CV: *constant_cv, "skewed x, constant CV": *skewed_cv}}
                outliers:
                  estimators:
                    passing_bablok:
                    moment_deming:
                    moment_oblique:
                    adaptive_deming: *adaptive
                  grid: {design: {y outliers: *y_outliers, y raised: *y_raised, x raised: *x_raised}}
                curvature: *curvature
          stated:
            generator.errors: stated
            estimators: {york: &told {sx: $sx, sy: $sy}, structural: *told}
            grid:
              kind:
                ordinary: {grid: *ordinary}
                scatter: {grid: {design: {intrinsic scatter: {generator.design: intrinsic scatter}}}}

    # Errors lie elsewhere than the estimator assumes. Its target is its mean in the large samples.
    own target:
      grid:
        size:
          n20: {n: 20}
          n40: {n: 40}
          n200: {}
          large: {n: 50000, replications: 8, conf_int: false, generator.population: true}
        errors:
          y:
            estimators:
              ols_inverse:
              geometric_mean:
              orthogonal:
              deming: *deming
              oblique: *oblique
              passing_bablok:
            grid: *ordinary
          both:
            generator.errors: both
            estimators:
              - ols
              - ols_inverse
              - theil_sen
              - repeated_median
              - quantile
              - huber
              - mallows
              - mm
              - lts
              - lms
              - paired_mean
              - paired_median
              - paired_weighted_median
              - paired_wwthl
              - paired_hodges_lehmann
            grid: *ordinary

    # Normal errors of equal variance, where the classical rules are right.
    width:
      targets: {}
      grid:
        n: [40, 200]
        design: {textbook: {}, uniform x: {generator.design: uniform x}}
        rule:
          default: {}
          classical: {conf_int: {method: analytic}}
        errors:
          y:
            estimators:
              - ols
              - theil_sen
              - quantile
              - huber
              - mallows
              - mm
              - paired_mean
              - paired_median
              - paired_weighted_median
              - paired_wwthl
              - paired_hodges_lehmann
          x: {generator.errors: x, estimators: [ols_inverse]}
          both:
            generator.errors: both
            estimators: {geometric_mean: , orthogonal: , deming: *deming, passing_bablok: }
          stated: {generator.errors: stated, estimators: {york: *told, structural: *told}}
    # The same, for estimators whose classical rule has another name.
    width of others:
      replications: 400
      targets: {}
      grid:
        n: [40, 200]
        design: {textbook: {}, uniform x: {generator.design: uniform x}}
        errors:
          y:
            grid:
              rule:
                default: {estimators: [repeated_median, lts, lms]}
                classical:
                  estimators:
                    repeated_median: &resampled {conf_int: {method: bootstrap, resamples: 399}}
                    lts: &of_mm {conf_int: {method: mm}}
                    lms: *of_mm
          both:
            generator.errors: both
            grid:
              rule:
                default:
                  estimators: {oblique: *oblique, moment_deming: , moment_oblique: , adaptive_deming: }
                classical:
                  estimators:
                    oblique: {lam: 0.5, conf_int: {method: jackknife}}
                    moment_deming: *resampled
                    moment_oblique: *resampled
                    adaptive_deming: {conf_int: {method: profile}}
