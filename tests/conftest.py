import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.cluster.processes import threaded_client

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("ISOSHIFT_TEST_DATA")
    if not folder:
        pytest.skip("ISOSHIFT_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def client():
    """An in-process cluster, which the Python functions pick up as the caller's own."""
    with threaded_client() as client:
        yield client


@pytest.fixture(scope="session")
def command():
    """Run the real command. With `fails=True`, return its one line of error."""

    def run(*arguments, fails=False):
        words = [sys.executable, "-m", "isoshift", *map(str, arguments)]
        done = subprocess.run(words, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done.stderr.splitlines()[-1] if fails else done.stdout

    return run
