"""Keep the owner's folders from the visitors of a read-only server."""

import re
from pathlib import PureWindowsPath

from starlette.exceptions import HTTPException

from songsearch.catalogue.where import Where
from songsearch.web.settings import Settings

REFUSED_FIELDS = {"path", "bitrate"}  # a condition on the bitrate opens every file
PATH_FIELD = re.compile(r"(^|_)paths?$")
# A folder's name may hold spaces, so this runs from where a path starts to the last separator.
FOLDERS_IN_TEXT = re.compile(r"""(?<![^\s'"(])(?:[A-Za-z]:)?[\\/].*[\\/]""", re.DOTALL)


def without_folders(value: object, field: str = "") -> object:
    """JSON in which each path, also one in an error's message, is cut to its file's name."""
    if isinstance(value, dict):
        return {name: without_folders(each, str(name)) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(each, field) for each in value]
    if isinstance(value, str) and PATH_FIELD.search(field):
        return PureWindowsPath(value).name  # it splits at the separators of either system
    if isinstance(value, str) and field == "error":
        return FOLDERS_IN_TEXT.sub("", value)
    return value


def allowed_condition(where: str | None, settings: Settings) -> str | None:
    """A visitor's condition. With `path`, they could spell out a folder letter by letter."""
    if where and not settings.shows_folders and (named := Where(where).fields & REFUSED_FIELDS):
        message = f"this server is read-only, and takes no condition on `{max(named)}`"
        raise HTTPException(403, message)
    return where or None
