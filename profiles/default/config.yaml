# Snakemake applies this profile by itself. It lets a killed run be started again as it was.
rerun-incomplete: true
# The workflow locks its results folder in a way that ends with the process.
nolock: true
