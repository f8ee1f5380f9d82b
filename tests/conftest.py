import os
import subprocess
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and tools that lies beside the checkout in CI."""
    if not SHARED.is_dir():
        pytest.skip("needs the real data beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def real_data(shared, tmp_path_factory):
    """Holds abide/, cobre/, genes/, acdc/ and samples/. NEUROSHOAL_DATA keeps them across runs."""
    folder = os.environ.get("NEUROSHOAL_DATA") or tmp_path_factory.mktemp("real")
    subprocess.run([shared / "data/unpack.sh", folder], check=True)
    return Path(folder)
