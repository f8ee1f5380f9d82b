# Schizophrenia against controls in COBRE, from DPARSF's regional series.
# Place this beside participants.tsv, whose column `file` holds paths such as
# NC/ROISignals_Sub_01.mat.
cohort:
  participants: participants.tsv
  scans: "{file}"
  control: NC
