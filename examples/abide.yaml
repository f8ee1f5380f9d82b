# Autism against controls in the public ABIDE I cohort (CC BY-NC-SA 3.0).
# The first `neuroshoal run` downloads it into $NILEARN_DATA, or else ~/nilearn_data.
cohort:
  fetch: abide
  id: FILE_ID
  diagnosis: DX_GROUP
  names: {1: ASD, 2: Control}
  control: 2
  site: SITE_ID
  motion: func_mean_fd
  covariates: [AGE_AT_SCAN, SEX, func_mean_fd]
