"""Every published figure, beside its peer; docs/benchmarks.md has the commands."""
