"""A Debian system that boots under systemd-nspawn, with no network."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

PATIENCE_S = 180
NSPAWN_FLAGS = [
    *["--boot", "--private-network", "--register=no", "--keep-unit", "--console=pipe"],
    *["--resolv-conf=off", "--timezone=off", "--link-journal=no"],
    # With these, a program can ask whether the clock is synchronised. It still cannot set it.
    "--system-call-filter=adjtimex clock_adjtime",
]


def wait_until(what: str, done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not done():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.5)


def own_cgroups() -> list[Path]:
    """This process's place in each hierarchy that systemd tracks processes in."""
    top = Path("/sys/fs/cgroup")
    unified = top if (top / "cgroup.procs").exists() else top / "unified"
    mounts = {"": unified, "name=systemd": top / "systemd"}
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    return [mounts[name] / path.lstrip("/") for _, name, path in lines if name in mounts]


class Container:
    def __init__(self, root: Path, disks: Path) -> None:
        """`disks` is on another file system than `root`, and is the guest's /disks."""
        self.root = root
        self.disks = disks
        # Cgroups of its own, since systemd takes over those that it starts in.
        self.cgroups = [cgroup / f"avdaq-test-{os.getpid()}" for cgroup in own_cgroups()]
        self.nspawn: subprocess.Popen[bytes] | None = None

    def path(self, inside: str) -> Path:
        return self.root / inside.lstrip("/")

    def boot(self) -> None:
        """Returns once systemd answers. Its services may still be starting."""
        for cgroup in self.cgroups:
            cgroup.mkdir()
        # The guest's own nspawn spares the host a package.
        [libraries] = self.root.glob("usr/lib/*-linux-gnu/systemd")
        folders = [f"--directory={self.root}", f"--bind={self.disks}:/disks"]
        self.nspawn = subprocess.Popen(
            [self.path("/usr/bin/systemd-nspawn"), *folders, *NSPAWN_FLAGS],
            env={"LD_LIBRARY_PATH": str(libraries)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            preexec_fn=self.join_cgroups,
        )
        wait_until("systemd runs", self.init)
        wait_until("systemd answers", lambda: self.succeeds("systemctl is-active basic.target"))

    def join_cgroups(self) -> None:
        for cgroup in self.cgroups:
            (cgroup / "cgroup.procs").write_text("0")

    def init(self) -> int | None:
        """The process id of the guest's systemd, once it has begun."""
        assert self.nspawn and self.nspawn.poll() is None, "the container has ended"
        children = Path(f"/proc/{self.nspawn.pid}/task/{self.nspawn.pid}/children").read_text()
        for child in children.split():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if Path(f"/proc/{child}/comm").read_text() == "systemd\n":
                    return int(child)
        return None

    def crash(self) -> None:
        """Kills every process at once. Unlike a power cut, it keeps the page cache."""
        if self.nspawn and self.nspawn.poll() is None:
            os.kill(self.init() or self.nspawn.pid, signal.SIGKILL)
        self.clean_up()

    def shut_down(self) -> None:
        self.run("systemctl poweroff")
        self.clean_up()

    def clean_up(self) -> None:
        if self.nspawn:
            self.nspawn.wait(PATIENCE_S)
        self.nspawn = None
        for cgroup in self.cgroups:
            for folder, _, _ in os.walk(cgroup, topdown=False):
                Path(folder).rmdir()

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        namespaces = ["--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd"]
        shell = ["/bin/bash", "-e", "-o", "pipefail", "-c", script]
        return subprocess.run(
            ["nsenter", f"--target={self.init()}", *namespaces, *shell],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        )

    def succeeds(self, script: str) -> bool:
        return self.run(script).returncode == 0

    def sh(self, script: str) -> str:
        """Runs a script as root, which must succeed, and returns its stdout."""
        done = self.run(script)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout
