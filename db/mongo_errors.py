"""Say in one line why MongoDB cannot be used. The driver's own messages may quote a password."""

import re

from pymongo import errors

from songsearch._db.store import StoreError, UnreachableError

OLDEST_MONGODB = "4.4"
OLDEST_WIRE_VERSION = 9  # which that release speaks
SHUTTING_DOWN = (91, 11600)
REFUSALS = {  # by the server's error code
    13: "it needs a user who is allowed to do this",
    18: "the user name or password was refused (a user of `admin` needs ?authSource=admin)",
}
TOO_OLD = f"the server is too old: MongoDB {OLDEST_MONGODB} or later is needed"
# The driver raises one class for all that stops it from connecting, so its words tell the cause.
# Waiting mends none of these.
MISTAKES = {
    r"wire version.* requires at least \d+ \(MongoDB ([\d.]+)\)": (
        r"the server is too old: MongoDB \1 or later is needed"
    ),
    "requires wire version": "the server is too new for this PyMongo: upgrade that package",
    "(?i)(hostname|IP address) mismatch": "its TLS certificate is for another host name",
    "certificate has expired": "its TLS certificate has expired",
    "CERTIFICATE_VERIFY_FAILED": "its TLS certificate is not trusted (tlsCAFile names the issuer)",
    "replica set nam(e|ed) ": "it is not in the replica set that the URI's replicaSet names",
}
# A server that is starting or stopping may look like these too.
OBSTACLES = {
    "SSL handshake failed": "the TLS handshake failed (if it has no TLS, the URI needs tls=false)",
    "connection closed|reset by peer": "it hung up (if it needs TLS, the URI needs tls=true)",
    "internal hostnames": "its replica set names hosts that do not answer (directConnection=true"
    " uses this one alone)",
    "No primary|No replica set members match": "its replica set has no primary",
    "DNS": "its name is not found in the DNS",
}


def explained(error: errors.PyMongoError, name: str) -> StoreError:
    """An UnreachableError if it is worth trying again."""
    if isinstance(error, errors.ConnectionFailure | errors.ConfigurationError):
        if mistake := _cause(MISTAKES, error):
            return StoreError(f"cannot use MongoDB at {name}: {mistake}")
        if obstacle := _cause(OBSTACLES, error):
            return UnreachableError(f"cannot reach MongoDB at {name}: {obstacle}")
        return UnreachableError(f"cannot reach MongoDB at {name}")
    code = getattr(error, "code", 0)
    if code in SHUTTING_DOWN:
        return UnreachableError(f"MongoDB at {name} is shutting down")
    reason = REFUSALS.get(code, str(error).split("\n")[0])
    return StoreError(f"cannot use MongoDB at {name}: {reason}")


def _cause(causes: dict[str, str], error: Exception) -> str | None:
    for pattern, cause in causes.items():
        if found := re.search(pattern, str(error)):
            return found.expand(cause)
    return None
