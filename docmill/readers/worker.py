"""What runs inside a parsing process: it takes batches of tasks on one pipe and answers each on another."""

import gc
import io
import os
import pickle
import sys
import time
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from docmill.errors import DocmillError, FileError
from docmill.readers.base import PartedReader
from docmill.readers.draft import storable
from docmill.readers.formats import detect
from docmill.records import ByteStream

if TYPE_CHECKING:
    from docmill.readers.router import Router

Step = Literal["read", "part", "join"]
Reply = tuple[Literal["parsed", "parts", "part", "failed", "memory", "fatal", "later"], Any]
"""Parts and their results stay pickled in the parent, which so imports no parser and holds them compactly."""

READY = b"docmill worker ready: "
# A batch saves round trips for tiny files. Past this time its files are not tiny, and other workers should share them.
_BATCH_SECONDS = 0.05


def serve(parent: int) -> None:
    _end_with(parent)
    # Parsers make many small objects and few cycles. At the default, looking for those takes a tenth of the time.
    gc.set_threshold(50_000)
    gc.freeze()  # What the imports made stays for good.
    gc.enable()
    tasks, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    router: Router = pickle.loads(pickle.load(sys.stdin.buffer))
    # Until here all output goes to the parent, to explain a failed start. From here on it is a library's noise.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nowhere, standard)
    replies.write(b"%s%d\n" % (READY, os.getpid()))
    replies.flush()

    stream = ByteStream(b"")
    while tasks.peek(1):
        batch = pickle.load(tasks)
        began = time.monotonic()
        for index, (step, file, argument) in enumerate(batch):
            if index and time.monotonic() - began > _BATCH_SECONDS:
                _send(replies, ("later", None))
                break
            if file:
                stream = ByteStream(*file)
            _send(replies, _answer(router, step, stream, argument))


def _send(replies: BinaryIO, reply: Reply) -> None:
    # Flushed one by one, so that the parent knows which file a crash belongs to.
    pickle.dump(reply, replies)
    replies.flush()


def _answer(router: "Router", step: Step, stream: ByteStream, argument: Any) -> Reply:
    try:
        return _run(router, step, stream, argument)
    except FileError as error:
        if isinstance(error.__cause__, DocmillError):
            return "fatal", str(error.__cause__)
        return "failed", (error.reason, error.skipped)
    except DocmillError as error:
        return "fatal", str(error)
    except MemoryError:
        return "memory", None
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        return "failed", (storable(f"Could not be read: {type(error).__name__}: {error}"), False)


def _run(router: "Router", step: Step, stream: ByteStream, argument: Any) -> Reply:
    router.limits.check_file(len(stream.data))
    path = stream.metadata.get("path", "")
    mime_type = stream.mime_type or detect(path, io.BytesIO(stream.data))
    stream = ByteStream(stream.data, mime_type, stream.metadata)
    reader = router.reader_for(path, mime_type)
    if not isinstance(reader, PartedReader):
        return "parsed", pickle.dumps(router.read(stream))

    import cloudpickle

    if step == "part":
        return "part", cloudpickle.dumps(reader.read_part(stream, pickle.loads(argument), router))
    if step == "join":
        results = [pickle.loads(result) for result in argument]
    else:
        parts = reader.split(stream, router)
        if len(parts) > 1:
            return "parts", [cloudpickle.dumps(part) for part in parts]
        results = [reader.read_part(stream, part, router) for part in parts]
    return "parsed", pickle.dumps(router.finish(reader, stream, reader.join(stream, results, router)))


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each sees to that itself."""
    if sys.platform == "linux":
        import ctypes
        import signal

        # The kernel's signal also ends native code that never lets another Python thread run.
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
    else:
        import threading

        import psutil

        def watch() -> None:
            try:
                psutil.Process(parent).wait()
            finally:
                os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
