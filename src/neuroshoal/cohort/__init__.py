"""The participants table, finding scans, and the simulated cohort."""
