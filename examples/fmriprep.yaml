# Place this in a BIDS dataset that fMRIPrep has been run on.
# The columns are those of OpenNeuro ds002748 (depression); change them to your table's.
cohort:
  participants: participants.tsv
  scans: derivatives/fmriprep
  diagnosis: group
  names: {depr: Depression, control: Control}
  control: control
  covariates: [age, gender]
  # Only if `neuroshoal check` asks you to choose:
  # task: rest
  # session: baseline
  # filters: {acq: mb4}
