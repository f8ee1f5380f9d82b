"""The neighbourhood kernel and the feature selectors, for any matrix."""
