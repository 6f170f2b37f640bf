# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and installs what is missing.
# Python packages and SeaweedFS go under target/tools; only Debian's packages touch the system.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
tools=$target/tools
export PATH="$tools/venv/bin:$PATH:$HOME/.cargo/bin:/usr/sbin:$tools/seaweedfs/bin"

fail() {
    echo "$0: $*" >&2
    exit 1
}

apt_install() {
    command -v apt-get >/dev/null || fail "please install: $*"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    echo "installing $*" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$@" >&2
}

# need PROGRAM:PACKAGE...
need() {
    local missing=() pair
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || missing+=("${pair##*:}")
    done
    [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

need_rust() {
    command -v cargo >/dev/null || fail "please install Rust 1.95 or later, with rustup"
    need cc:build-essential
    [ -e /usr/share/zoneinfo/Europe/Berlin ] || apt_install tzdata
}

# need_venv FOLDER REQUIREMENTS
need_venv() {
    cmp -s "$2" "$1/installed" && return
    python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2"
    cp "$2" "$1/installed"
}

need_python() {
    need_venv "$tools/venv" scripts/requirements.txt
}

need_old_readers() {
    need_venv "$tools/old-readers" scripts/requirements-old-readers.txt
    export OLD_READERS_PYTHON=$tools/old-readers/bin/python
}

need_seaweedfs() {
    command -v weed >/dev/null && return
    local conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "the S3 tests need SeaweedFS: put weed on the PATH, or install micromamba"
    "$conda" create --yes --quiet --prefix "$tools/seaweedfs" --channel conda-forge seaweedfs >&2
}

# Builds the release binary, and puts it on the PATH.
build_release() {
    need_rust
    cargo build --release --locked
    PATH="$target/release:$PATH"
}
