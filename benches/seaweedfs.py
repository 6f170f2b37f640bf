"""A real S3 server on 127.0.0.1, for the benchmarks and the interop tests."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pyarrow import fs

KEY, SECRET = "test-key", "test-secret"
START_SECONDS = 120


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def variables(address: str) -> dict[str, str]:
    """What points avdaq at the server."""
    return {
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
    }


def client_of(address: str) -> fs.S3FileSystem:
    # pyarrow's AWS library would otherwise look for a region at the cloud's metadata address.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    return fs.S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region="us-east-1",
        endpoint_override=f"http://{address}",
        allow_bucket_creation=True,
        allow_delayed_open=True,  # One request for a small file, instead of three.
    )


def create_bucket(address: str, name: str) -> None:
    """Waits until the server takes a write."""
    client, deadline = client_of(address), time.monotonic() + START_SECONDS
    while True:
        try:
            client.create_dir(name)
            with client.open_output_stream(f"{name}/ready") as stream:
                stream.write(b"ready")
            return
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@contextmanager
def seaweedfs(folder: Path) -> Iterator[str]:
    """Yields the address of a server that has the bucket `lab`."""
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
    (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
    services = ["s3", "master", "volume", "filer"]
    names = [f"{service}.{port}" for service in services for port in ["port", "port.grpc"]]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-s3.config=keys.json"]
    command += ["-volume.max=30"]  # Each bucket takes seven.
    command += [f"-{name}={port}" for name, port in ports.items()]
    address = f"127.0.0.1:{ports['s3.port']}"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as weed,
    ):
        try:
            create_bucket(address, "lab")
            yield address
        finally:
            weed.kill()
