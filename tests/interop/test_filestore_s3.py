"""The file store in a real S3 server, SeaweedFS, on 127.0.0.1."""

import contextlib
import random
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow import fs
from testerkit.data.files import FileStore

from lossy_proxy import Loss, lossy_proxy
from seaweedfs import KEY, SECRET

MIB = 1 << 20


@pytest.fixture
def root(s3_prefix, environment):
    root = f"{s3_prefix}/files"
    environment["TESTERKIT_FILES_BACKEND"] = f"s3://{root}"
    return root


def write(client, key, content):
    with client.open_output_stream(key) as stream:
        stream.write(content)


def write_all(client, contents):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: write(client, key, contents[key]), contents))


def read(client, key):
    with client.open_input_file(key) as stream:
        return stream.read()


def files(client, root):
    found = client.get_file_info(fs.FileSelector(root, recursive=True, allow_not_found=True))
    return sorted(info.base_name for info in found if info.is_file)


def key_of(root, uri):
    return uri.replace("file:/", root, 1)


def lines(output):
    return output.decode().splitlines()


@contextlib.contextmanager
def stalled_upload(environment, client, root):
    """A put of `x.bin` that has claimed its name and waits for the rest of its input."""
    command = ["avdaq", "filestore", "put", "-", "--session", "s", "--name", "x"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, env=environment, **pipes) as put:
        put.stdin.write(bytes(17 * MIB))
        put.stdin.flush()
        assert files(client, root) == ["x.bin.part-00000000"]
        yield put


def test_keys_are_the_uris_unescaped(sh, client, root):
    put = "avdaq filestore put - --session 's #1' --name '50%41 ?+&温'"
    uris = lines(sh(f"printf one | {put}; {put} < /dev/null"))
    assert [read(client, key_of(root, uri)) for uri in uris] == [b"one", b""]
    assert files(client, root) == [
        f"50%41 ?+&温{number}.bin{ending}" for number in ["", "_2"] for ending in ["", ".meta.json"]
    ]
    assert lines(sh("avdaq filestore ls --verify --session 's #1'")) == uris
    assert sh(f"avdaq filestore get '{uris[0]}'") == b"one"
    assert sh("avdaq filestore ls --session s; avdaq filestore ls --until 2000-01-01") == b""


def test_a_whole_bucket_can_be_the_store(sh, client, root):
    client.create_dir("whole")
    uris = sh("avdaq filestore put - --backend s3://whole", stdin=b"top")
    assert read(client, key_of("whole", uris.decode().strip())) == b"top"
    assert sh("avdaq filestore ls --backend s3://whole/") == uris


def test_testerkit_shares_the_bucket_by_its_own_uri(sh, s3, root, environment, tmp_path):
    options = f"region=us-east-1&scheme=http&endpoint_override={s3}"
    backend = f"s3://{KEY}:{SECRET}@{root}?{options}"
    environment["TESTERKIT_FILES_BACKEND"] = backend
    testerkit = FileStore(_data_dir=tmp_path, backend_uri=backend)
    theirs = testerkit.write("x", b"theirs", session_id="s")
    [ours] = lines(sh("avdaq filestore put - --name x --session s", stdin=b"ours"))
    assert (testerkit.read(ours), testerkit.read_attributes(ours).size_bytes) == (b"ours", 4)
    assert lines(sh("avdaq filestore ls --verify")) == [theirs, ours]
    assert sh(f"avdaq filestore get {theirs}") == b"theirs"


def test_a_store_copied_either_way_keeps_its_uris(sh, client, root, tmp_path):
    sh("echo blob > 'µ %41'; avdaq filestore put µ* µ* --attr a=b --backend disk")
    disk = tmp_path / "disk"
    write_all(client, {f"{root}/{f.relative_to(disk)}": f.read_bytes() for f in disk.glob("*/*/*")})
    assert sh("avdaq filestore ls --json --verify") == sh(
        "avdaq filestore ls --json --backend disk"
    )
    sh("avdaq filestore put µ*")
    fs.copy_files(root, str(tmp_path / "back"), source_filesystem=client)
    assert sh("avdaq filestore ls --verify --backend back") == sh("avdaq filestore ls")


def test_listing_and_numbering_go_past_the_first_page_of_1000_keys(sh, client, root):
    [first] = lines(sh("avdaq filestore put - --session s --name x"))
    uris = [first] + [first.replace("x.bin", f"x_{number}.bin") for number in range(2, 511)]
    sidecar = read(client, key_of(root, first) + ".meta.json")
    blobs = {key_of(root, uri): b"" for uri in uris[1:]}
    write_all(client, blobs | {f"{key}.meta.json": sidecar for key in blobs})
    assert lines(sh("avdaq filestore ls")) == sorted(uris)
    assert sh("avdaq filestore put - --session s --name x").endswith(b"/s/x_511.bin\n")


def test_a_key_that_fits_no_uri_is_reported_and_stops_nothing(sh, client, root):
    uris = lines(sh("touch a x z; avdaq filestore put a x z --session s"))
    session = key_of(root, uris[0]).removesuffix("/a.bin")
    odd = [f"{session}/x\t.bin", f"{session}/y\x85.bin", f"{root}/1\t/s/f"]
    write_all(client, {key + ending: b"{}" for key in odd for ending in ["", ".meta.json"]})
    assert lines(sh("avdaq filestore ls 2> errors", code=3)) == uris
    assert [b"cannot be listed" in line for line in sh("cat errors").splitlines()] == [True] * 3
    assert lines(sh("avdaq filestore ls a.bin --since 2000-01-01")) == uris[:1]
    assert sh("avdaq filestore put x --session s").endswith(b"/s/x_2.bin\n")


def test_a_backslash_does_not_lead_out_of_the_prefix(sh, client, root):
    """SeaweedFS takes it for a slash."""
    above = root.removesuffix("/files")
    write(client, f"{above}/private", b"private")
    assert sh(r"avdaq filestore get 'file://d/s/..\..\..\private'", code=2) == b""
    sh(r"avdaq filestore put - --name '..\..\..\x'", code=2)
    assert files(client, above) == ["private"]


def test_a_lone_blob_sidecar_or_claim_keeps_its_name(sh, client, root):
    [first] = lines(sh("avdaq filestore put - --session s"))
    session = key_of(root, first).removesuffix("/stdin.bin")
    for name, ending in [("a", ""), ("b", ".meta.json"), ("c", ".part-00000000")]:
        write(client, f"{session}/{name}.bin{ending}", b"old")
        put = f"avdaq filestore put - --session s --name {name}"
        assert sh(put).endswith(f"/{name}_2.bin\n".encode())
        assert read(client, f"{session}/{name}.bin{ending}") == b"old"


def test_all_of_400_racing_puts_of_one_name_come_back(sh, client, root):
    script = """for p in {0..7}; do
        mkdir $p; for n in {10..59}; do echo $p $n > $p/$n; done
        avdaq filestore put $p/* --session s --name x > uris-$p &
    done 2> errors; wait; cat uris-*"""
    contents = [read(client, key_of(root, uri)) for uri in lines(sh(script))]
    assert sh("cat errors") == b""
    assert contents == [f"{p} {n}\n".encode() for p in range(8) for n in range(10, 60)]
    assert len(files(client, root)) == 800


@pytest.mark.parametrize("size", [8 * MIB, 41 * MIB + 1])
def test_a_large_blob_goes_in_parts(sh, client, root, size):
    content = random.Random(size).randbytes(size)
    [uri] = lines(sh("avdaq filestore put -", stdin=content))
    assert sh(f"avdaq filestore get {uri}") == content
    assert files(client, root) == ["stdin.bin", "stdin.bin.meta.json"]


def test_a_running_upload_keeps_its_name(sh, client, root, environment):
    with stalled_upload(environment, client, root) as put:
        [small] = lines(sh("avdaq filestore put - --session s --name x"))
        [large] = lines(put.communicate()[0])
    assert large.endswith("/x.bin")
    assert lines(sh("avdaq filestore ls --verify")) == [large, small]


def test_an_upload_does_not_replace_what_another_program_wrote_meanwhile(client, root, environment):
    with stalled_upload(environment, client, root) as put:
        [day] = client.get_file_info(fs.FileSelector(root))
        write(client, f"{day.path}/s/x.bin", b"theirs")
        printed, complaint = put.communicate()
    assert (put.returncode, printed) == (1, b"")
    assert b"another program" in complaint
    assert read(client, f"{day.path}/s/x.bin") == b"theirs"
    assert files(client, root) == ["x.bin"]


def first_attempts(loss, spoiled):
    """Spoils each request the first time that it is made, and notes it in `spoiled`."""

    def choose(request):
        if request in spoiled:
            return None
        spoiled.append(request)
        return loss

    return choose


@pytest.mark.parametrize("size", [5, 9 * MIB])
@pytest.mark.parametrize("loss", Loss)
def test_a_put_outlasts_a_loss_at_every_request(sh, s3, client, root, loss, size):
    content, spoiled = random.Random(size).randbytes(size), []
    with lossy_proxy(s3, first_attempts(loss, spoiled)) as proxy:
        put = f"AWS_ENDPOINT_URL={proxy} avdaq filestore put - --session s --name x"
        [uri] = lines(sh(put, stdin=content))
    assert files(client, root) == ["x.bin", "x.bin.meta.json"]
    assert sh(f"avdaq filestore get {uri}") == content
    methods = [request.split()[0] for request in spoiled]
    writes = [methods.count(method) for method in ["PUT", "POST", "DELETE"]]
    assert writes == ([3, 0, 1] if size < 8 * MIB else [4, 2, 1])


def test_a_put_outlasts_a_reply_that_never_comes(sh, s3, client, root):
    held = []

    def hold_the_sidecar_once(request):
        if request.startswith("PUT") and request.endswith(".meta.json") and not held:
            held.append(request)
            time.sleep(4)
            return Loss.RESET_BEFORE_THE_SERVER
        return None

    with lossy_proxy(s3, hold_the_sidecar_once) as proxy:
        sh(f"AWS_READ_TIMEOUT=2s AWS_ENDPOINT_URL={proxy} avdaq filestore put - --name x")
    assert held
    assert files(client, root) == ["x.bin", "x.bin.meta.json"]


@pytest.mark.parametrize(
    ("size", "last_write"), [(5, r"PUT /(.*x\.bin)"), (9 * MIB, r"POST /(.*x\.bin)\?uploadId=.*")]
)
def test_a_rivals_equal_blob_is_not_taken_for_a_lost_write(sh, s3, client, root, size, last_write):
    def let_a_rival_win(request):
        if found := re.fullmatch(last_write, request):
            write(client, found[1], bytes(size))
            return Loss.RESET_BEFORE_THE_SERVER
        return None

    with lossy_proxy(s3, let_a_rival_win) as proxy:
        put = f"AWS_ENDPOINT_URL={proxy} avdaq filestore put - --name x 2>&1"
        assert b"another program" in sh(put, code=1, stdin=bytes(size))
    assert files(client, root) == ["x.bin"]


def test_a_put_that_is_always_reset_gives_up_and_frees_its_name(sh, s3, client, root):
    def reset_the_blob(request):
        return Loss.RESET_BEFORE_THE_SERVER if re.fullmatch(r"PUT .*x\.bin", request) else None

    with lossy_proxy(s3, reset_the_blob) as proxy:
        put = f"AWS_ENDPOINT_URL={proxy} avdaq filestore put - --name x 2>&1"
        assert b"reset" in sh(put, code=1)
    assert files(client, root) == []


def test_testerkit_overwrites_in_a_bucket_as_the_manual_warns(sh, s3, root, tmp_path):
    options = f"region=us-east-1&scheme=http&endpoint_override={s3}"
    testerkit = FileStore(_data_dir=tmp_path, backend_uri=f"s3://{KEY}:{SECRET}@{root}?{options}")
    [ours] = lines(sh("avdaq filestore put - --name x --session s", stdin=b"ours"))
    assert testerkit.write("x", b"theirs", session_id="s") == ours
    assert sh(f"avdaq filestore get {ours}") == b"theirs"


def test_a_killed_upload_leaves_no_blob(sh, client, root, environment):
    with stalled_upload(environment, client, root) as put:
        put.kill()
    assert files(client, root) == ["x.bin.part-00000000"]
    assert sh("avdaq filestore ls") == b""


def test_damage_is_noticed(sh, client, root, tmp_path):
    good, flipped, torn = lines(sh("echo right > x; avdaq filestore put x x x"))
    write(client, key_of(root, flipped), b"wrong\n")
    write(client, key_of(root, torn) + ".meta.json", b"{")
    assert b"sha256" in sh(f"avdaq filestore get {flipped} -o out 2>&1", code=1)
    assert not (tmp_path / "out").exists()
    assert lines(sh("avdaq filestore ls", code=3)) == [good, flipped]
    assert lines(sh("avdaq filestore ls --verify", code=3)) == [good]
    assert b"there is no" in sh(f"avdaq filestore get {good}x 2>&1", code=1)


@pytest.mark.parametrize("verb", ["put -", "get file://d/s/f", "ls"])
def test_a_bucket_that_cannot_be_used_is_named_with_the_cause(sh, root, verb):
    command = f"avdaq filestore {verb} 2>&1"
    assert b"AWS_SECRET_ACCESS_KEY" in sh(f"AWS_SECRET_ACCESS_KEY=wrong {command}", code=1)
    assert b"NoSuchBucket" in sh(f"{command} --backend s3://absent", code=1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        complaint = sh(f"AWS_ENDPOINT_URL={endpoint} {command}", code=1).decode()
    assert f"s3://{root} at {endpoint}: Connection refused" in complaint
