"""What a technician does to a box, and what happens to it."""

import json
import re
import shlex
import time

import guide
from container import Container, wait_until

SETTINGS = "/etc/avdaq/avdaq.env"


class Box(Container):
    def append(self, file: str, text: str) -> None:
        self.path(file).parent.mkdir(parents=True, exist_ok=True)
        with self.path(file).open("a") as opened:
            opened.write(text)

    def follow(self, link: str) -> None:
        """Takes each step under a heading. A block that begins with `# /PATH` goes into a file."""
        for block in guide.blocks(link):
            if file := re.match(r"# (/\S+)\n", block):
                self.append(file[1], self.with_stand_in_disk(block))
            else:
                self.sh(block)

    def with_stand_in_disk(self, text: str) -> str:
        """A container has no devices, so a line of fstab gets a folder for its disk."""
        disk = re.search(r"LABEL=(\w+) (\S+) ext4 (\S+) 0 2", text)
        if not disk:
            return text
        label, mount_point, options = disk.groups()
        (self.disks / f"{label}.content").mkdir()
        self.plug_in(label)
        return f"/disks/{label} {mount_point} none bind,{options}\n"

    def plug_in(self, label: str) -> None:
        self.point_disk_at(label, f"{label}.content")

    def take_away(self, label: str) -> None:
        # systemd would create a source that is simply missing.
        self.point_disk_at(label, "nowhere")

    def point_disk_at(self, label: str, target: str) -> None:
        link = self.disks / f"{label}.new"
        link.symlink_to(target)
        link.replace(self.disks / label)

    def reboot(self, without: tuple[str, ...] = ()) -> None:
        self.shut_down()
        for label in without:
            self.take_away(label)
        self.boot()

    def by_hand(self, script: str, user: str = "avdaq") -> str:
        """The stdout of a script that is run with the box's settings. It may exit with 3."""
        settings = guide.command("running-a-box.md#Run commands by hand", "set -a")
        return self.sh(
            f"sudo -u {user} bash -c {shlex.quote(f'{settings}; {script}')} || [ $? = 3 ]"
        )

    def wait_for_new_samples(self, user: str = "avdaq") -> None:
        since = time.monotonic()

        def are_there() -> bool:
            waited = time.monotonic() - since
            status = self.by_hand("avdaq status --json $AVDAQ_SOURCE || true", user)
            lines = [json.loads(line) for line in status.splitlines()]
            ages = [line["age_s"] for line in lines if line["type"] == "channel"]
            return bool(ages) and all(age is not None and age < waited for age in ages)

        wait_until("every channel has new samples", are_there)

    def wait_for_log(self, unit: str, text: str, times: int = 1) -> None:
        def is_there() -> bool:
            return self.sh(f"journalctl --boot --unit {unit}").count(text) >= times

        wait_until(f"{unit} says {text}", is_there)

    def state(self, unit: str) -> str:
        return self.sh(f"systemctl show --property=ActiveState --value {unit}").strip()

    def files(self, folder: str) -> list[str]:
        return self.sh(f"find {folder} -mindepth 1").splitlines()
