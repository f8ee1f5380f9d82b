"""The pipeline for a kind of data, its result tables and its saved model."""
