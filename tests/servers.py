"""Real MongoDB servers, for the tests and the benchmarks."""

import asyncio
import shutil
import socket
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import platformdirs
import pymongo


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@cache
def find_mongod():
    """From PATH, or else from conda-forge, once."""
    if found := shutil.which("mongod"):
        return found
    import rattler

    async def install():
        packages = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], ["mongodb"], virtual_packages=packages)
        await rattler.install(records, prefix, show_progress=False)

    prefix = platformdirs.user_cache_path("songsearch-tests") / "mongodb"
    if not any(prefix.glob("**/bin/mongod*")):
        asyncio.run(install())
    return next(prefix.glob("**/bin/mongod*"))


@contextmanager
def mongod(folder, port, *options, program="mongod"):
    folder.mkdir(exist_ok=True)
    found = Path(find_mongod())
    command = [found.with_stem(program), "--port", str(port), "--bind_ip", "127.0.0.1", *options]
    command += ["--dbpath", folder] * (program == "mongod")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            with pymongo.MongoClient(
                "127.0.0.1", port, serverSelectionTimeoutMS=90_000, directConnection=True
            ) as client:
                client.admin.command("ping")
            yield server
        finally:
            server.kill()
