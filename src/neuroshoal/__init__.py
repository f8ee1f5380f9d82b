"""From resting-state fMRI to a short list of edges that tell patients from controls."""

import lazy_loader

__version__ = "0.2.0.dev0"

# The public names are listed in __init__.pyi, where editors see them. They are imported on first
# use, so that planning a workflow loads neither scikit-learn nor numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
