"""Real MongoDB servers, for the benchmarks and the tests."""

import asyncio
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs
import pymongo

START_TIMEOUT_MS = 90_000


def free_port() -> int:
    """A TCP port of this machine that nothing listens on now."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@cache
def find_mongod() -> Path:
    """From PATH, or else from conda-forge, once."""
    if found := shutil.which("mongod"):
        return Path(found)
    prefix = platformdirs.user_cache_path("songsearch-tests") / "mongodb"
    if not any(prefix.glob("**/bin/mongod*")):
        asyncio.run(_install(prefix))
    return next(prefix.glob("**/bin/mongod*"))


async def _install(prefix: Path) -> None:
    import rattler

    packages = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["mongodb"], virtual_packages=packages)
    await rattler.install(records, prefix, show_progress=False)


@contextmanager
def mongod(
    folder: Path, port: int, *options: str, program: str = "mongod"
) -> Iterator[subprocess.Popen[bytes]]:
    """A server on 127.0.0.1 with its data in `folder`: answering on entry, killed on exit.

    `program` may be "mongos", the router of a sharded cluster, which keeps no data.
    """
    folder.mkdir(exist_ok=True)
    executable = str(find_mongod().with_stem(program))
    command = [executable, "--port", str(port), "--bind_ip", "127.0.0.1", *options]
    if program == "mongod":
        command += ["--dbpath", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            _wait_for(port)
            yield server
        finally:
            server.kill()


def _wait_for(port: int) -> None:
    client: pymongo.MongoClient[dict[str, object]] = pymongo.MongoClient(
        "127.0.0.1", port, serverSelectionTimeoutMS=START_TIMEOUT_MS, directConnection=True
    )
    with client:
        client.admin.command("ping")
