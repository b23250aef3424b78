"""The web page and the HTTP API: thin callers of Library. docs/server.md describes them."""
