"""The servers that tests start."""

from benchmarks.mongod import free_port, mongod

__all__ = ["free_port", "mongod"]
