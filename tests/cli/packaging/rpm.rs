//! `scripts/rpm`

use super::*;

#[test]
fn the_package_is_complete_keeps_settings_and_enables_nothing() {
    let sandbox = Sandbox::new();
    let package = sandbox.sh(&format!("AVDAQ='{AVDAQ}' '{PROJECT}/scripts/rpm' .")).ok();
    let query = |flags: &str| sandbox.sh(&format!("rpm -qp {flags} {}", package.trim())).ok();

    assert_eq!(
        query("--queryformat '%{NAME} %{VERSION}'"),
        concat!("avdaq ", env!("CARGO_PKG_VERSION"))
    );
    let files = query("--queryformat '[%{FILEMODES:perms} %{FILEFLAGS:fflags} %{FILENAMES}\\n]'");
    for file in [
        "-rwxr-xr-x  /usr/bin/avdaq",
        "-rwxr-xr-x  /usr/libexec/avdaq/mount-disks",
        "-rw-r----- cn /etc/avdaq/avdaq.env",
        "-rw-r--r-- cn /etc/avdaq/config.json",
        "/usr/lib/systemd/system/avdaq-pipe.service",
        "/usr/lib/systemd/system/avdaq-status.timer",
        "/usr/lib/systemd/system/avdaq-.service.d/10-common.conf",
        "/usr/share/avdaq/alerts.yml",
        "/usr/share/doc/avdaq/guide/commissioning.md",
        "/usr/share/man/man1/avdaq-status.1.gz",
    ] {
        assert!(files.lines().any(|line| line.ends_with(file)), "{file} is not among:\n{files}");
    }
    assert!(!files.contains(".wants/"), "{files}");
    assert!(query("--requires").contains("libc.so.6"));

    let [install, remove] =
        ["POSTIN", "PREUN"].map(|tag| query(&format!("--queryformat '%{{{tag}}}'")));
    assert!(install.contains("useradd") && !install.contains("systemctl enable"), "{install}");
    // On an upgrade, rpm runs the old package's script with a 1.
    sandbox.write("preun", remove.replace("/run/systemd/system", ".").replace("systemctl", "echo"));
    assert_eq!(sandbox.sh("sh preun 1").ok(), "");
    assert!(sandbox.sh("sh preun 0").ok().contains("disable --now avdaq-pipe.service"));
}
