# Add your cluster's needs on the command line, for example:
#   --default-resources slurm_partition=normal slurm_account=mylab
executor: slurm
jobs: 100
# Small jobs start sooner; the work is spread over many of them.
max-threads: 2
# Memory and time requests grow with each attempt.
retries: 2
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
