"""Each reason why a MongoDB cannot be used has its own message."""

import socketserver
import struct
import subprocess
import threading
from contextlib import contextmanager

import bson
import pymongo.common
import pytest

from benchmarks.mongod import free_port, mongod
from songsearch._db import StoreError, UnreachableError, mongo, open_store

HEADER = struct.Struct("<iiii")  # length, id, id of the request, operation
OP_REPLY = 1
OP_MSG = 2013


@pytest.fixture(autouse=True)
def short_timeout(monkeypatch):
    monkeypatch.setattr(mongo, "TIMEOUT_MS", 1000)


def failure(uri):
    with pytest.raises(StoreError) as raised:
        open_store(uri)
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)
    return raised.value


@contextmanager
def mock_server(**hello):
    """Gives one answer to every command. Without any fields, it hangs up."""
    nothing_found = {"id": bson.Int64(0), "ns": "x.y", "firstBatch": []}
    answer = bson.encode({"ok": 1, "ismaster": True, "cursor": nothing_found} | hello)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while header := self.rfile.read(HEADER.size):
                length, request, _, operation = HEADER.unpack(header)
                self.rfile.read(length - HEADER.size)
                if not hello:
                    return
                if operation == OP_MSG:
                    body = bytes(5) + answer
                else:
                    operation, body = OP_REPLY, struct.pack("<iqii", 0, 0, 0, 1) + answer
                self.wfile.write(HEADER.pack(HEADER.size + len(body), 0, request, operation) + body)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_an_old_server():
    with mock_server(maxWireVersion=6) as address:
        error = failure(f"mongodb://me:hunter2@{address}")
    assert "too old" in str(error)
    assert not isinstance(error, UnreachableError)


def test_an_old_server_that_the_driver_accepts(monkeypatch):
    monkeypatch.setattr(pymongo.common, "MIN_SUPPORTED_WIRE_VERSION", 6)
    with mock_server(maxWireVersion=8) as address:
        assert "too old: MongoDB 4.4 or later" in str(failure(f"mongodb://{address}"))


@pytest.mark.parametrize("options", ["", "&directConnection=true"])
def test_another_replica_set(options):
    with mock_server(maxWireVersion=21, setName="other") as address:
        error = failure(f"mongodb://me:hunter2@{address}/?replicaSet=mine{options}")
    assert "not in the replica set" in str(error)


def test_a_standalone_server_is_in_no_replica_set(mongo_server):
    assert "not in the replica set" in str(failure(f"{mongo_server}/?replicaSet=mine"))


def test_a_replica_set_that_names_hosts_out_of_reach():
    hosts = [f"127.0.0.1:{free_port()}"]
    with mock_server(maxWireVersion=21, setName="mine", hosts=hosts) as address:
        assert "directConnection=true" in str(failure(f"mongodb://{address}/?replicaSet=mine"))


def test_tls_to_a_server_without(mongo_server):
    assert "tls=false" in str(failure(f"{mongo_server}/?tls=true"))


def test_no_tls_to_a_server_that_hangs_up_on_that():
    with mock_server() as address:
        assert "tls=true" in str(failure(f"mongodb://me:hunter2@{address}"))


def test_certificates(tmp_path):
    new = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out ca.pem"
    names = "-addext", "subjectAltName=DNS:localhost"
    subprocess.run(["openssl", *new.split(), *names], check=True, capture_output=True)
    ca, both, port = tmp_path / "ca.pem", tmp_path / "both.pem", free_port()
    both.write_text((tmp_path / "key.pem").read_text() + ca.read_text())
    tls = ["--tlsMode=allowTLS", f"--tlsCertificateKeyFile={both}", f"--tlsCAFile={ca}"]
    with mongod(tmp_path / "data", port, *tls, "--tlsAllowConnectionsWithoutCertificates"):
        uri = f"mongodb://127.0.0.1:{port}/?tls=true"
        assert "not trusted" in str(failure(uri))
        assert "another host name" in str(failure(f"{uri}&tlsCAFile={ca}"))
        assert "TLS file" in str(failure(f"{uri}&tlsCAFile={tmp_path}/missing.pem"))


def test_no_server_at_all():
    address = f"mongodb://127.0.0.1:{free_port()}/x"
    error = failure(address)
    assert isinstance(error, UnreachableError)
    assert str(error) == f"cannot reach MongoDB at {address}"
