import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("CUTLINE_DATA"):
        pytest.skip("CUTLINE_DATA does not name the folder of public data sets")
    return Path(os.environ["CUTLINE_DATA"])


@pytest.fixture
def run(tmp_path):
    """Run `cutline` in a new process, in the test's own folder."""

    def run(*args, **settings):
        command = [sys.executable, "-m", "cutline", *map(str, args)]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=False, **settings
        )

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run `cutline` in this process, which is quicker; return what it printed."""
    from cutline.cli.app import app

    monkeypatch.chdir(tmp_path)

    def cli(*args):
        status = app([str(arg) for arg in args], standalone_mode=False)
        printed = capsys.readouterr()
        assert not status, printed.err
        return printed.out

    return cli
