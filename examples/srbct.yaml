# Four small round blue cell tumours (Khan et al. 2001): 63 samples of 2308 genes.
# Place this beside srbct63.csv, which has the columns `sample`, `diagnosis`, then one a gene.
cohort:
  features: srbct63.csv
selection:
  method: nfsags
evaluation:
  folds: 5  # the smallest class has 8 samples
  compare: [sgsa, relieff-aco, guided-nrsfsa, mrmr, all]
