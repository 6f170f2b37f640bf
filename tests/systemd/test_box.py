"""The guide's steps, under a real systemd."""

import pytest

import guide
from container import wait_until
from guest import SETTINGS, Box

ARCHIVE_DISK = "running-a-box.md#Keep the archive on another disk"
COPY_DISK = "getting-the-data-home.md#Keep the copy on a second disk"
NATS = "nats.md#Set up the server"
START_PIPE = guide.command("commissioning.md#4. Start recording", "enable --now")
SWAPS = {
    "avena-exporter": "avdaq-serve",
    "avena-archiver": "avdaq-archive",
    "avena-streamer": "avdaq-stream",
}


def rows(box: Box, root: str = "") -> list[str]:
    return box.by_hand(f"avdaq export --channels 8 {root}").splitlines()[1:]


def cron_jobs(box: Box) -> list[str]:
    """A command for each line of the crontab, which runs it as cron would."""
    lines = box.path("/usr/share/avdaq/crontab").read_text().splitlines()
    variables = " ".join(line for line in lines if line[:1].isupper())
    jobs = [line.split(" ", 6)[5:] for line in lines if line[:1] and line[0] in "*0123456789"]
    return [f"sudo -u {user} env {variables} sh -c '{job}'" for user, job in jobs]


def test_a_new_box_is_commissioned_and_survives_a_crash_and_a_purge(box: Box) -> None:
    describe = guide.command("commissioning.md#2. Describe it", "> config.json")
    box.sh(describe.replace('"range": 0.1, ', ""))
    box.sh(guide.command("commissioning.md#3. Check the config", "config check"))
    box.sh(guide.command("commissioning.md#4. Start recording", "sudo cp"))
    box.sh(START_PIPE)
    box.wait_for_new_samples()
    watch = guide.command("commissioning.md#5. Watch the gauge", "--watch")
    assert "SG-101  ok" in box.by_hand(watch.replace("--watch", ""))

    box.sh(guide.command("running-a-box.md#Switch on the regular jobs", "enable --now"))
    box.sh(guide.command("monitoring.md#Raise alerts with Prometheus", "enable --now"))
    for job in ["gaps", "upkeep", "status"]:
        box.sh(f"systemctl start avdaq-{job}")
    assert 'name="SG-101",state="ok"} 1' in box.sh("cat /var/lib/avdaq/metrics/avdaq.prom")

    before = rows(box)
    box.crash()
    box.boot()
    box.wait_for_new_samples()
    after = rows(box)
    assert before and after[: len(before)] == before

    box.sh("apt purge --yes avdaq")
    assert box.state("avdaq-pipe") == "inactive"
    assert any(file.endswith(".parquet") for file in box.files("/var/lib/avdaq/parquet"))


def test_only_a_boot_waits_for_the_clock(box: Box) -> None:
    # The kernel's clock is the host's, which may well be synchronised.
    box.sh("ln -sf /bin/false /usr/bin/timedatectl; systemctl unmask avdaq-clock")
    box.sh(START_PIPE)
    assert box.state("avdaq-clock") == "inactive"
    box.wait_for_new_samples()

    box.reboot()
    wait_until(
        "the wait begins", lambda: "start" in box.sh("systemctl show -P SubState avdaq-clock")
    )
    assert box.state("avdaq-pipe") == "inactive"
    box.wait_for_new_samples()
    assert box.state("avdaq-clock") == "active"


def test_the_box_records_while_the_disk_of_the_copy_is_away(box: Box) -> None:
    box.follow(COPY_DISK)
    box.sh(START_PIPE)
    box.wait_for_new_samples()
    box.by_hand("avdaq sync")
    box.sh(guide.command("getting-the-data-home.md#Let the box do it", "enable --now"))

    box.reboot(without=("copy",))
    box.wait_for_new_samples()
    assert not box.succeeds("systemctl start avdaq-sync")
    box.wait_for_log("avdaq-sync", "is not mounted on /mnt/usb")
    assert box.files("/mnt/usb") == []
    box.wait_for_new_samples()
    assert box.sh("systemctl show --property=NRestarts --value avdaq-pipe") == "0\n"

    box.plug_in("copy")
    box.sh("systemctl stop avdaq-pipe avdaq-sync; systemctl start avdaq-sync")
    assert rows(box, "$AVDAQ_COPY") == rows(box) != []


def test_a_day_is_freed_while_a_long_sync_goes_on(box: Box) -> None:
    box.follow(COPY_DISK)
    stream = "avdaq stream --device sim --channels 8 --rate 10 --duration 10m"
    box.by_hand(f"{stream} --start 2020-01-01 | avdaq archive && avdaq sync")
    box.by_hand(f"{stream} --start 2020-01-02 | avdaq archive")
    settings = 'AVDAQ_SYNC="--bwlimit 1B"\nAVDAQ_PRUNE="--older-than 1d"'
    box.sh(f"echo '{settings}' >> /etc/avdaq/avdaq.env")
    box.sh("sed -i s/5min/1s/ /lib/systemd/system/avdaq-prune.timer; systemctl daemon-reload")
    box.sh("systemctl start --no-block avdaq-sync")
    box.wait_for_log("avdaq-prune", "2020-01-02 stays")
    assert box.sh("ls /var/lib/avdaq/parquet/asset*") == "2020-01-02\n"
    box.sh("systemctl stop avdaq-sync; sleep 3")
    assert box.state("avdaq-prune.timer") == "inactive"


@pytest.mark.parametrize("mount_point", ["/data", "/var/lib/avdaq"])
def test_the_recorder_waits_for_the_disk_of_the_archive(box: Box, mount_point: str) -> None:
    if mount_point == "/data":
        box.follow(ARCHIVE_DISK)
    else:
        # Here the folders under the mount point are there, and the services may write to them.
        fstab = guide.blocks(ARCHIVE_DISK)[0].replace("/data", mount_point)
        box.append("/etc/fstab", box.with_stand_in_disk(fstab))
        box.sh(f"systemctl daemon-reload; mount {mount_point}; chown avdaq: {mount_point}")
    box.sh(START_PIPE)
    box.wait_for_new_samples()
    before = rows(box)

    box.reboot(without=("data",))
    box.wait_for_log("avdaq-pipe", f"is not mounted on {mount_point}", times=2)
    assert set(box.files(mount_point)) <= {"/var/lib/avdaq/parquet"}

    box.plug_in("data")
    box.wait_for_new_samples()
    assert rows(box)[: len(before)] == before != []


def test_a_nats_box_samples_on_and_no_job_writes_under_the_mount_point(box: Box) -> None:
    box.follow(ARCHIVE_DISK)
    box.follow(COPY_DISK)
    box.follow(NATS)
    box.wait_for_new_samples()

    box.reboot(without=("data",))
    # As after a start without the disk: now only avdaq's own check is in the way.
    box.sh("install -d -o avdaq -g avdaq /data/parquet")
    box.sh("systemctl restart avdaq-archive || true")
    box.wait_for_log("avdaq-archive", "is not mounted on /data", times=3)
    for job in ["store", "upkeep", "sync"]:
        assert not box.succeeds(f"systemctl start avdaq-{job}")
        box.wait_for_log(f"avdaq-{job}", "is not mounted on /data")
    mount, *jobs = cron_jobs(box)
    assert sum("is not mounted on /data" in box.run(job).stderr for job in [mount, *jobs]) == 3
    assert box.files("/data") == ["/data/parquet"]
    live = box.by_hand("avdaq tail --nats $AVDAQ_SOURCE --channels 8 --count 1")
    time_without_disk = live.splitlines()[1].split(",")[0]

    box.sh("systemctl stop avdaq-archive")
    box.plug_in("data")
    # systemd refuses a mount for some seconds after so many tries.
    wait_until("cron has mounted it", lambda: box.succeeds(f"{mount}; mountpoint /data"))
    box.sh("systemctl start avdaq-archive")
    box.wait_for_new_samples()
    assert any(row.startswith(f"{time_without_disk},") for row in rows(box))


def test_a_crash_loses_nothing_that_is_only_on_the_server(box: Box) -> None:
    box.follow(NATS)
    box.wait_for_new_samples()
    box.sh("systemctl stop avdaq-archive")
    live = box.by_hand("avdaq tail --nats $AVDAQ_SOURCE --channels 8 --count 4000").splitlines()
    box.sh("systemctl stop avdaq-stream")
    # The spool would send its latest reads again, and so hide a server that has lost them.
    box.sh("rm -r /var/lib/avdaq/spool; systemctl start avdaq-stream")

    box.crash()
    box.boot()
    box.wait_for_new_samples()
    times = [row.split(",")[0] for row in rows(box)]
    assert len(times) == len(set(times))
    assert len(live) == 4001 and {row.split(",")[0] for row in live[1:]} <= set(times)
    served = box.by_hand("avdaq export --nats $AVDAQ_SOURCE --channels 8 --last 1h")
    assert [row.split(",")[0] for row in served.splitlines()[1:]][: len(times)] == times


def test_the_upgrade_step_mends_the_settings_of_0_3_0(box: Box) -> None:
    box.follow(ARCHIVE_DISK)
    box.follow(COPY_DISK)
    box.sh("rm -r /etc/systemd/system/avdaq-{,sync}.service.d")
    old = "[Unit]\nRequiresMountsFor=/data/parquet\n\n[Service]\n"
    old += "ReadWritePaths=/data/parquet /mnt/usb/parquet\n"
    box.append("/etc/systemd/system/avdaq-.service.d/box.conf", old)
    install = "dpkg --install /avdaq.deb 2>&1"
    assert "box.conf can keep the recorder from starting" in box.sh(install)
    box.sh(START_PIPE)

    box.follow("upgrading.md#A box with a second disk")
    assert "box.conf" not in box.sh(install)
    box.reboot(without=("data", "copy"))
    box.wait_for_log("avdaq-pipe", "is not mounted on /data")
    box.plug_in("data")
    box.wait_for_new_samples()


def test_a_service_never_runs_beside_the_one_of_avena_rs(box: Box) -> None:
    def running() -> set[str]:
        return {unit for pair in SWAPS.items() for unit in pair if box.state(unit) == "active"}

    stand_in = "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
    for old in SWAPS:
        box.append(f"/etc/systemd/system/{old}.service", stand_in)
    box.follow(NATS)
    box.sh("systemctl disable --now " + " ".join(SWAPS.values()))
    update = "systemctl enable {0}; systemctl restart {0}".format(" ".join(SWAPS))
    box.sh(update)

    settings, drop_in, hand_over, _ = guide.blocks("from-avena-rs.md#Prepare")
    archive = settings.splitlines()[0]
    box.sh(f"useradd --create-home user; {archive}; sudo -u user mkdir -p $PARQUET_DIR")
    box.append(SETTINGS, f"{archive}\n")
    box.append(drop_in.split()[1], drop_in)
    box.sh(hand_over)
    swap = guide.command("from-avena-rs.md#Swap", "OLD")
    for old, new in SWAPS.items():
        box.sh(swap.replace("OLD", old).replace("NEW", new))
    box.wait_for_new_samples("user")
    assert running() == set(SWAPS.values())

    box.sh(update)
    assert running() == set(SWAPS)
    box.reboot()
    box.wait_for_new_samples("user")
    box.run("systemctl is-system-running --wait")
    assert running() == set(SWAPS.values())
