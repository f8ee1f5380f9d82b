"""Runs a job in a Python of its own: on a cluster, in a conda environment, or on macOS."""

import json
import os
import sys
from pathlib import Path

# A conda environment holds the dependencies alone, so it is told where the package is.
sys.path.append(sys.argv[2])

from neuroshoal.parallel import ONE_THREAD

os.environ.update(ONE_THREAD)  # before NumPy loads

from neuroshoal.running.job import Job, run_logged

declared = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
sys.exit(not run_logged(Job.of(declared)))
