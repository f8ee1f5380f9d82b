"""The definitions of neighbourhood rough sets, read directly, and small tables to try them on."""

import numpy as np


def conflicting(X, y, epsilon):
    """For each pair of rows, whether they are neighbours of different classes."""
    squares = np.zeros((len(X), len(X)))
    for column in X.T:
        squares += (column[:, None] - column) ** 2
    return (np.sqrt(squares) <= epsilon) & (y[:, None] != y)


def plain_dependency(X, y, epsilon):
    return (~conflicting(X, y, epsilon).any(axis=1)).mean()


def noise(seed, n=40, m=30, classes=2):
    rng = np.random.default_rng(seed)
    return rng.random((n, m)), rng.permutation(n) % classes


def exclusive_or(m=12, pair=(3, 8)):
    """At a radius of 0.9 the pair is the only shortest reduct, and no column helps alone."""
    rng = np.random.default_rng(0)
    X = 0.1 * rng.random((32, m))
    bits = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 8)
    X[:, pair] = bits
    return X, bits[:, 0] ^ bits[:, 1]
