import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    folder = os.environ.get("PLOSIVE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real recordings: set PLOSIVE_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def example():
    """A few seconds of synthetic speech."""
    return Path(__file__).parents[1] / "examples" / "speech.wav"


@pytest.fixture(scope="session")
def run():
    """Run the real command. Whatever it is given, it prints no traceback."""

    def run_plosive(*arguments, **options):
        command = [sys.executable, "-m", "plosive", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run_plosive
