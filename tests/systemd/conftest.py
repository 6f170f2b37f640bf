"""Each test gets a new box, on which the package has just been installed."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

import guide
from guest import SETTINGS, Box

# A run that is terminated must end its container too.
signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture
def box() -> Iterator[Box]:
    debian = Path(os.environ["DEBIAN_ROOT"])
    with (
        tempfile.TemporaryDirectory(prefix="box-", dir=debian.parent) as folder,
        tempfile.TemporaryDirectory(prefix="disks-", dir="/dev/shm") as disks,
    ):
        box = Box(Path(folder) / "root", Path(disks))
        subprocess.run(["cp", "--archive", "--reflink=auto", debian, box.root], check=True)
        shutil.copy(os.environ["AVDAQ_DEB"], box.path("/avdaq.deb"))
        try:
            box.boot()
            box.run("systemctl is-system-running --wait")
            install = guide.command("running-a-box.md#Setting up a box", "apt install")
            box.sh(install.replace("$(scripts/deb)", "/avdaq.deb"))
            box.append(SETTINGS, 'AVDAQ_STREAM="--device sim"\n')
            # The guest's disk is the host's, which need not be half free.
            box.append(SETTINGS, 'AVDAQ_PRUNE="--keep-free 1MB"\n')
            # Otherwise each boot waits a minute for a time server.
            box.sh("systemctl mask avdaq-clock")
            yield box
            # pytest shows this if the test has failed.
            print(box.run("journalctl --boot --unit 'avdaq-*' --unit '*.mount' --lines 80").stdout)
        finally:
            box.crash()
