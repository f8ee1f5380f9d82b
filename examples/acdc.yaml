# Cardiomyopathies from the texture of the myocardium, in ACDC (Bernard et al. 2018).
# Place this beside the folder acdc/, which holds patient001/, patient002/ and so on.
# It needs the extra; from a clone: pip install ".[cardiac]"
cohort:
  cardiac: acdc
  covariates: [Height, Weight]
evaluation:
  compare: [relieff-aco, mrmr, all, covariates]
