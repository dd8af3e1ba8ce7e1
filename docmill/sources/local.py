"""Lists and opens files on this machine."""

import os
import stat
import time
from collections.abc import Callable
from itertools import accumulate
from typing import BinaryIO

from docmill.sources.listing import Listed, Listing, ignored

# The coarsest clock in use (FAT's). A file written this recently could be written again under the same stamp.
TICK_NS = 2_000_000_000


def walk(root: str, wanted: Callable[[str], bool], excluded: Callable[[str], bool]) -> Listing:
    """`root` is a real path, with no link in it."""
    listing = Listing()
    now = time.time_ns()
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as entries:
                for entry in entries:
                    path = folder + entry.name
                    if ignored(entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        if not excluded(path + "/"):
                            folders.append(path + "/")
                    elif wanted(path):
                        listing.files += _described(entry, path, root, now)
        except FileNotFoundError:
            listing.missing = listing.missing or not folder
        except OSError as error:
            listing.errors[folder] = error.strerror or str(error)
    return listing


def single(file: str) -> Listing:
    return Listing([_listed(os.path.basename(file), os.stat(file), time.time_ns())])


def open_file(root: str, path: str) -> BinaryIO:
    steps = list(accumulate(path.split("/"), "{}/{}".format, initial=root))
    # Checked again here, because a file can be swapped for a link after it was listed.
    # Resolving costs more than reading a small file, so it is spared where it can be. A junction is no link.
    may_leave = os.name == "nt" or any(map(os.path.islink, steps))
    if may_leave and not _inside(os.path.realpath(steps[-1]), root):
        raise PermissionError("it is a link that leads out of the source")
    return open(steps[-1], "rb")


def _described(entry: os.DirEntry[str], path: str, root: str, now: int) -> list[Listed]:
    reason = ""
    if entry.is_symlink():
        target = os.path.realpath(entry.path)
        if not _inside(target, root):
            reason = "a link that leads out of the source"
        elif not os.path.isfile(target):
            reason = (
                "a link to a folder, which is read under its own name" if os.path.isdir(target) else "a broken link"
            )
    if reason:
        return [Listed(path, 0, 0, reason, skipped=reason)]
    try:
        return [_listed(path, entry.stat(), now)]
    except FileNotFoundError:
        return []


def _listed(path: str, info: os.stat_result, now: int) -> Listed:
    if not stat.S_ISREG(info.st_mode):
        return Listed(path, 0, 0, "special", skipped="a pipe, socket or device")
    modified, changed = info.st_mtime_ns, info.st_ctime_ns
    settled = abs(now - modified) > TICK_NS and abs(now - changed) > TICK_NS
    # The change time catches tools that put the modification time back, such as `rsync -t`.
    return Listed(path, info.st_size, modified, f"{info.st_size}-{modified}-{changed}", settled)


def _inside(path: str, root: str) -> bool:
    return path == root or path.startswith(os.path.join(root, ""))
