"""The two ways in which input can be wrong."""


class InputError(ValueError):
    """The study cannot go on. The message names the file, the cause and the remedy."""


class ScanError(ValueError):
    """One scan cannot be used. The message is its reason in `qc.tsv`, and the run goes on."""
