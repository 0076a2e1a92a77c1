# adaptive_deming beside the first paper's estimators for an unknown error ratio.
# The method was developed on other random numbers than the ones that this seed gives.
format: 1
title: Estimating the slope when the error ratio is unknown
notebook: adaptive
seed: 1
replications: 2000
conf_int: false
estimators:
  adaptive_deming: {conf_int: true, keep: [identified]}
  moment_deming:
  moment_oblique:
  geometric_mean:
  known_ratio: {method: deming, ratio: $error_ratio}
efficiency_against: [moment_deming, moment_oblique]

# Every X has the standard deviation of U(0, 20).
x: {dist: uniform, mean: 10, sd: &spread 5.773502691896258}
slope: 1
x_error: {sd: 3}
y_error: {sd: 1}
grid:
  part:
    yardstick:
      grid:
        n: [100, 1000]
        shape:
          uniform: {x: {dist: uniform, mean: 10, sd: *spread}}
          exponential: &exponential {x: {dist: expon, mean: 10, sd: *spread}}
          log-normal: {x: {dist: lognorm, s: 0.5, mean: 10, sd: *spread}}
          t5: {x: {dist: t, df: 5, mean: 10, sd: *spread}}
          normal: &normal {x: {dist: norm, mean: 10, sd: *spread}}
        design:
          Table 2: {slope: 1, x_error.sd: 3, y_error.sd: 1}
          Table 3: {slope: 1.25, x_error.sd: 3, y_error.sd: 1}
          Table 4: {slope: 1, x_error.sd: 2, y_error.sd: 2}
          Table 5: {slope: 0.75, x_error.sd: 2, y_error.sd: 2}
    other shapes:
      grid:
        n: [30, 300, 5000]
        shape:
          bimodal: {x: {dist: dgamma, a: 6, mean: 10, sd: *spread}}
          discrete: {x: {dist: randint, low: 0, high: 20}}
          bounded and skewed: {x: {dist: beta, a: 2, b: 5, mean: 10, sd: *spread}}
        design:
          x exact: {slope: -40, x_error.sd: 0, y_error.sd: 120}
          both: {slope: -1, x_error.sd: 2, y_error.sd: 3}
          y exact: {slope: 0.002, x_error.sd: 3, y_error.sd: 0}
    other errors:
      grid:
        n: [100, 1000]
        shape:
          uniform: {}
          exponential: *exponential
          normal: *normal
        design:
          skewed:
            x_error: {dist: expon, mean: 0, sd: 3}
            y_error: {dist: expon, mean: 0, sd: 1}
          heavy-tailed:
            x_error: {dist: t, df: 3, sd: 3}
            y_error: {dist: t, df: 3, sd: 1}
