# To name your account and partition, copy this folder and fill in default-resources.
executor: slurm
jobs: 100
latency-wait: 60
retries: 2

# Memory is in MB and time in minutes. Both grow with each attempt.
default-resources:
  mem_mb: 1000 * attempt
  runtime: 10 * attempt
  # slurm_account: my_account
  # slurm_partition: my_partition
set-resources:
  compile: {mem_mb: 2000 * attempt, runtime: 10 * attempt}
  simulate: {mem_mb: 1000 * attempt**2, runtime: 10 * attempt**2}
  summarise: {mem_mb: 2000 * attempt, runtime: 30 * attempt}
  verdicts: {mem_mb: 2000 * attempt, runtime: 10 * attempt}
  paper_report: {mem_mb: 2000 * attempt, runtime: 15 * attempt}
  study_report: {mem_mb: 4000 * attempt, runtime: 20 * attempt}

# A job spends several seconds in Slurm, so ten simulations share one, and run in turn on its core.
groups: [simulate=simulations]
group-components: [simulations=10]
cores: 1
