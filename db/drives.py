"""What a file's drive lets SQLite do safely."""

import os
import sys
from enum import Enum
from pathlib import Path


class Drive(Enum):
    LOCAL = "local"
    NETWORK = "network"  # its locks bind every machine, but they share no memory
    NO_LOCKS = "no locks"  # two machines could write at once


# By the type of file system. The last line's are folders that a virtual machine shares.
NETWORK_TYPES = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs"),
    *("afs", "beegfs", "ceph", "gpfs", "lustre", "ceph-fuse", "glusterfs"),
    *("9p", "drvfs", "grpcfuse", "prl_fs", "vboxsf", "virtiofs", "vmhgfs-fuse"),
}
NO_LOCKS_TYPES = {
    *("sshfs", "curlftpfs", "davfs", "webdav", "gvfsd-fuse", "kio-fuse"),
    *("rclone", "s3fs", "gcsfuse", "goofys", "blobfuse", "blobfuse2", "mountpoint-s3"),
}
NO_LOCKS_OPTIONS = {"nolock", "nolocks", "nobrl", "local_lock=all", "local_lock=posix"}


def drive_of(path: Path) -> Drive:
    """For a path without links, in a folder that exists."""
    if sys.platform == "win32":  # where the real path of a mapped drive is \\server\share
        return Drive.NETWORK if path.drive.startswith("\\\\") else Drive.LOCAL
    if _is_on_a_disk(path.parent):
        return Drive.LOCAL
    import psutil  # slow to import, and seldom needed

    mounts = [each for each in psutil.disk_partitions(True) if path.is_relative_to(each.mountpoint)]
    if not mounts:
        return Drive.LOCAL
    mount = max(reversed(mounts), key=lambda each: len(each.mountpoint))  # the one on top
    kind = mount.fstype.removeprefix("fuse.")
    if kind in NETWORK_TYPES:
        return Drive.NO_LOCKS if NO_LOCKS_OPTIONS & set(mount.opts.split(",")) else Drive.NETWORK
    return Drive.NO_LOCKS if kind in NO_LOCKS_TYPES else Drive.LOCAL


def _is_on_a_disk(folder: Path) -> bool:
    """Linux gives the major number 0 to every file system that has no block device."""
    return sys.platform == "linux" and os.major(folder.stat().st_dev) != 0
