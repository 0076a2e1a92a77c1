# Confidence intervals and regions for bounds, and the estimators' bounds in the talk's settings.
# The designs are in slopewise/papers/coverage_designs.py. The rules were developed on others.
format: 1
title: Bounds for interval data
notebook: interval_bounds
seed: 1
replications: 2000
n: 200
intercept: 0.3
slope: 1.03
estimators: &ols
  ols: {bounds: ols}
grid:
  part:
    intervals:
      generator: &generator
        function: slopewise.papers.coverage_designs:generate
        batched: true
        design: textbook
        errors: y
      grid:
        design: &designs
          textbook: {}
          constant CV: &cv {generator.design: constant CV}
          SD rising: {generator.design: SD rising}
          SD falling: {generator.design: SD falling}
          skewed x: &lognormal {generator.design: skewed x}
          skewed x, constant CV: &skewed {generator.design: "skewed x, constant CV"}
          t3 errors: {generator.design: t3 errors}
          whole numbers: &whole {generator.design: coarsely rounded}
          y outliers: {generator.design: y outliers}
        brackets: &brackets
          narrow: &narrow {coarsening.y.width: 0.25}
          wide: {coarsening.y.width: 2}
        methods:
          least squares: {grid: &sizes {n: [20, 40, 200]}}
          convex:
            estimators: &convex
              quantile: {bounds: quantile}
              huber: {bounds: huber}
              mallows: {bounds: mallows}
            grid:
              size:
                small: {replications: 1000, grid: {n: [20, 40]}}
                large: {replications: 1500}
          # The bounds of a very large sample stand in for the ends of each identified set.
          population:
            <<: &population {n: 100000, replications: 1, conf_int: false}
            estimators: {<<: [*ols, *convex]}
    paired:
      generator: *generator
      estimators: &paired
        paired_mean: {bounds: paired_mean}
        paired_median: {bounds: paired_median}
        paired_weighted_median: {bounds: paired_weighted_median}
        paired_hodges_lehmann: {bounds: paired_hodges_lehmann}
      grid:
        design: *designs
        brackets: *brackets
        methods:
          medians: {replications: 600, conf_int: {resamples: 199}, grid: *sizes}
          population: *population
    all pairs:
      generator: *generator
      estimators: &theil_sen
        theil_sen: {bounds: theil_sen}
      grid:
        design: &hardest {constant CV: *cv, "skewed x, constant CV": *skewed, whole numbers: *whole}
        brackets: {narrow: *narrow}
        methods:
          medians: {replications: 400, conf_int: {resamples: 99}, grid: {n: [20, 200]}}
          population: *population
    interval x:
      generator: *generator
      grid:
        design: {textbook: {}, constant CV: *cv, skewed x: *lognormal}
        brackets: {x too: {coarsening.x.width: 0.5, coarsening.y.width: 0.5}}
        methods:
          least squares: {grid: *sizes}
          convex:
            estimators: *convex
            grid: {size: {small: {replications: 400, n: 20}, large: {replications: 800}}}
          population: {<<: *population, estimators: {<<: [*ols, *convex]}}
    regions:
      generator: *generator
      conf_int: false
      estimators:
        ols: &region
          method: slopewise.papers.interval_bounds:region_support
          of: ols
          lower: $y_lower
          upper: $y_upper
          keep: [h0, h1, h2, h3, h4, h5, h6, h7, h8, h9, h10, h11]
      grid:
        design: *hardest
        brackets: {narrow: *narrow}
        methods:
          least squares: {replications: 1000, grid: {n: [20, 200]}}
          convex:
            replications: 300
            grid: {n: [20, 200]}
            estimators:
              quantile: {<<: *region, of: quantile}
              huber: {<<: *region, of: huber}
              mallows: {<<: *region, of: mallows}
          population:
            <<: *population
            estimators:
              ols: {<<: *region, grown: false}
              quantile: {<<: *region, of: quantile, grown: false}
              huber: {<<: *region, of: huber, grown: false}
              mallows: {<<: *region, of: mallows, grown: false}
    comparison:
      <<: &talk {n: 1000, intercept: 10, slope: 10, coarsening.y.width: 2, conf_int: false}
      replications: 30
      estimators: {<<: [*ols, *convex, *theil_sen, *paired]}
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
      replications: 3
      estimators: {mm: {bounds: mm}}
      grid: *settings
