"""How the shipped models are made; docs/models.md has the commands."""

import os

# Half as fast again, and off by default on some processors.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
