"""One folder, shared with the real TesterKit in both directions."""

import json
import shlex
import uuid
from pathlib import Path

import duckdb
import jsonschema
import numpy as np
import pyarrow as pa
import pytest
from testerkit.data.files import FileArtifactMetadata, FileStore, catalog

SCHEMA = json.loads((Path(__file__).parents[2] / "schema/sidecar.schema.json").read_text())
NAMES = ["scope.ch1", "scope.ch1", "50% #1? a+b", "%41", "温度 µV", ".hidden", "x.part-00000001"]
ATTRIBUTES = {"z": 2**80, "a": {"list": [0.5, None, "é\n"]}}


@pytest.fixture
def testerkit(tmp_path):
    return FileStore(_data_dir=tmp_path / "data")


@pytest.fixture
def filestore(sh):
    def run(*arguments, **options):
        return sh(f"avdaq filestore {shlex.join(arguments)} --data-dir data", **options)

    return run


def cataloged(tmp_path):
    with duckdb.connect() as db:
        catalog.ensure_schema(db)
        catalog.scan_sidecars(db, tmp_path / "data/files")
        return sorted(uri for (uri,) in db.execute("SELECT uri FROM file_catalog").fetchall())


def test_testerkit_reads_and_catalogs_what_we_put(filestore, testerkit, tmp_path):
    flags = ["--session", "s", "--attrs", json.dumps(ATTRIBUTES), "--run-id", "r"]
    flags += ["--instrument-role", "scope", "--resource", "USB0::1"]
    uris = []
    for name in NAMES:
        uri = filestore("put", "-", "--name", name, *flags, stdin=name.encode()).decode().strip()
        assert testerkit.read(uri) == name.encode()
        meta = testerkit.read_attributes(uri)
        assert list(meta.attributes.items()) == list(ATTRIBUTES.items())
        assert (meta.run_id, meta.instrument_role, meta.resource) == ("r", "scope", "USB0::1")
        assert meta.size_bytes == len(name.encode())
        uris.append(uri)
    assert cataloged(tmp_path) == sorted(uris)


def test_testerkit_reads_the_deepest_attributes_that_we_accept(filestore, testerkit):
    deepest = '{"a":' + "[" * 99 + "]" * 99 + "}"
    uri = filestore("put", "-", "--attrs", deepest).decode().strip()
    assert testerkit.read_attributes(uri).attributes == json.loads(deepest)


def test_we_list_and_read_what_testerkit_wrote(filestore, testerkit, tmp_path):
    options = {"session_id": "s 1", "attributes": ATTRIBUTES, "run_id": uuid.uuid4()}
    uris = [testerkit.write(name, name.encode(), **options) for name in NAMES]
    with testerkit.open_stream("log", format="raw", session_id="t") as stream:
        stream.write(b"streamed")
        uris.append(stream.close())
    testerkit.open_stream("unfinished", format="raw", session_id="t").write(b"so far")

    rows = [json.loads(line) for line in filestore("ls", "--json", "--verify").splitlines()]
    assert [row["uri"] for row in rows] == sorted(uris) == cataloged(tmp_path)
    for row in rows:
        uri = row.pop("uri")
        assert row == testerkit.read_attributes(uri).model_dump()
        assert filestore("get", uri) == testerkit.read(uri)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("bin", b""),
        ("npy", np.zeros(1)),
        ("json", FileArtifactMetadata(mime="", extension="", size_bytes=0)),
        ("arrow", pa.table({"a": [1]})),
        ("pkl", {1}),
    ],
)
def test_both_name_and_type_a_value_alike(filestore, testerkit, kind, value):
    theirs = testerkit.write("v.1", value, session_id="s", vector_id="0123456789")
    flags = ["--name", "v.1", "--session", "s", "--vector-id", "0123456789", "--as", kind]
    ours = filestore("put", "-", *flags, stdin=testerkit.read(theirs)).decode().strip()
    assert ours == theirs.replace("v.1", "v.1_2")
    assert testerkit.read_attributes(ours) == testerkit.read_attributes(theirs)


@pytest.mark.parametrize(
    ("project", "variables"),
    [
        ("", {}),
        ("", {"XDG_DATA_HOME": "{tmp}/xdg"}),
        ("", {"TESTERKIT_HOME": "{tmp}/home"}),
        ("data_dir: here", {"TESTERKIT_HOME": "{tmp}/home"}),
        ("files:\n  backend: file://{tmp}/a%20b", {}),
        ("files:\n  backend: {tmp}/yaml", {"TESTERKIT_FILES_BACKEND": "{tmp}/variable"}),
    ],
)
def test_both_find_the_same_store(sh, environment, tmp_path, monkeypatch, project, variables):
    (tmp_path / "testerkit.yaml").write_text("name: p\n" + project.format(tmp=tmp_path))
    (tmp_path / "deep").mkdir()
    monkeypatch.chdir(tmp_path / "deep")
    for name in ["XDG_DATA_HOME", "TESTERKIT_HOME", "TESTERKIT_FILES_BACKEND"]:
        monkeypatch.delenv(name, raising=False)
    environment.update({name: value.format(tmp=tmp_path) for name, value in variables.items()})
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    uri = FileStore().write("x", b"shared", session_id="s")
    assert sh(f"cd deep; avdaq filestore get {uri}") == b"shared"


def test_the_schema_fits_what_both_write(filestore, testerkit, tmp_path):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    filestore("put", "-", "--session", "ours", "--attr", "a=b", "--run-id", "r")
    testerkit.write("x", b"", session_id="theirs")
    ours, theirs = (json.loads(path.read_text()) for path in sorted(tmp_path.rglob("*.meta.json")))
    jsonschema.validate(ours, SCHEMA)
    jsonschema.validate(theirs, SCHEMA)
    assert ours.keys() == SCHEMA["properties"].keys() == theirs.keys() | {"sha256"}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(ours | {"attributes": None}, SCHEMA)
