"""Splits, the SVM and statistics, for any matrix of samples by features."""
