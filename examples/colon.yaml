# Colon tumour against normal tissue (Alon et al. 1999): 62 samples of 2000 genes.
# Place this beside colon.csv, which has the columns `sample`, `diagnosis`, then one a gene.
cohort:
  features: colon.csv
selection:
  method: nfsags
evaluation:
  compare: [sgsa, relieff-aco, guided-nrsfsa, mrmr, all]
