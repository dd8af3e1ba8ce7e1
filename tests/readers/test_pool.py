import itertools
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import psutil
import pytest

from docmill.cores import usable_cores
from docmill.errors import DocmillError, FileError
from docmill.readers import Draft, Limits, Reader
from docmill.readers.base import PartedReader
from docmill.readers.pool import Pool
from docmill.readers.router import Router
from docmill.records import ByteStream

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def scripted_readers():
    """Defined in a function, so that they travel to the workers by value, as a notebook's classes do."""

    def parsed(text):
        draft = Draft()
        draft.add("paragraph", text)
        return draft.finish()

    def run(code, stream):
        import ctypes

        names = {"ctypes": ctypes, "os": os, "sys": sys, "time": time, "Path": Path, "stream": stream}
        return str(eval(code, {**names, "DocmillError": DocmillError, "FileError": FileError}))

    class Script(Reader):
        """The file is a Python expression, and its value is the text."""

        def read(self, stream, router):
            return parsed(run(stream.data, stream))

    class Lines(PartedReader):
        """Each line is a part."""

        def split(self, stream, router):
            return stream.to_string().splitlines()

        def read_part(self, stream, part, router):
            return run(part, stream)

        def join(self, stream, results, router):
            return parsed("\n".join(results))

    return Script(match=("*.script",)), Lines(match=("*.lines",), metadata={"team": "parts"})


def router(**limits):
    return Router(scripted_readers(), Limits(**limits))


def file(name, text):
    return ByteStream.from_string(text, metadata={"path": name})


def notes(count):
    return [file(f"{number}.txt", f"Note {number}") for number in range(count)]


def raising(error):
    return f"(_ for _ in ()).throw({error})"


def read(pool, *streams):
    return {stream.metadata["path"]: result for stream, result in pool.read(streams)}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def pool():
    with Pool(router(memory_mb=300, file_mb=1), workers=2) as pool:
        yield pool


def test_each_file_comes_back_once_as_it_reads_in_this_process(pool):
    streams = [*notes(700), file("a.md", "# Title\n\nText"), file("b.html", "<p>Page</p>")]

    results = list(pool.read(streams))

    assert sorted(map(id, streams)) == sorted(id(stream) for stream, _ in results)
    assert all(parsed == pool.router.read(stream) for stream, parsed in results)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("ctypes.string_at(0)", "crashed" if sys.platform != "win32" else "access violation"),
        ("os._exit(3)", "exit status 3"),
        ("sys.exit(0)", "SystemExit"),
        ("1 / 0", "ZeroDivisionError"),
        ("[b'x' * 400 * 2**20, time.sleep(600)]", "limits.memory_mb"),
        (raising("MemoryError"), "limits.memory_mb"),
        pytest.param("1" + " " * 2**20, "limits.file_mb", id="large"),
    ],
)
def test_a_fault_costs_only_its_own_file(pool, code, reason):
    streams = notes(60)
    streams.insert(5, file("bad.script", code))

    results = read(pool, *streams)

    assert reason in results.pop("bad.script").reason
    assert [results[f"{number}.txt"].text for number in range(60)] == [f"Note {number}" for number in range(60)]


def test_a_hang_that_never_lets_python_run_is_ended_at_the_time_limit():
    with Pool(router(seconds=1.5), workers=1) as pool:
        results = read(pool, file("hang.script", "sum(range(10**18))"), file("next.script", "'fine'"))

    assert "limits.seconds" in results["hang.script"].reason
    assert results["next.script"].text == "fine"


def test_a_file_is_not_blamed_for_what_an_earlier_one_did_to_the_worker():
    with Pool(router(), workers=1) as pool:
        read(pool, file("damage.script", "setattr(sys, 'damaged', True)"))
        results = read(pool, file("next.script", "os._exit(1) if hasattr(sys, 'damaged') else 'fine'"))

    assert results["next.script"].text == "fine"


def test_a_skipped_file_stays_skipped(pool):
    error = read(pool, file("a.script", raising("FileError('A video.', skipped=True)")))["a.script"]

    assert (error.reason, error.skipped) == ("A video.", True)


@pytest.mark.parametrize("name", ["a.script", "a.lines"])
def test_an_error_that_stops_the_run_reaches_the_caller_and_the_pool_lives_on(pool, name):
    with pytest.raises(DocmillError, match="Set MY_KEY"):
        read(pool, file(name, raising("DocmillError('Set MY_KEY.')")), *notes(20))

    assert list(read(pool, file("later.txt", "Later"))) == ["later.txt"]


def test_a_worker_that_cannot_start_is_not_the_files_fault():
    class Unloadable(Router):
        def __reduce__(self):
            return __import__, ("a_module_that_is_not_installed",)

    with Pool(Unloadable()) as pool, pytest.raises(DocmillError, match=r"could not start.*not_installed"):
        read(pool, *notes(3))


def test_a_reader_that_cannot_be_pickled_is_explained():
    unsendable = router()
    unsendable.lock = threading.Lock()

    with Pool(unsendable) as pool, pytest.raises(DocmillError, match="Define each reader in a module"):
        read(pool, *notes(1))


def test_parts_are_spread_over_the_workers_and_joined_in_order(pool, tmp_path):
    # Each part waits until both workers have one, and marks the bytes that it was given.
    meet = (
        f"[(d := Path({str(tmp_path)!r})).joinpath(str(os.getpid())).touch(), "
        "any(len(os.listdir(p)) == 2 or time.sleep(0.01) for p in [d] * 6000)]"
    )
    mark = "stream.metadata.setdefault('copy', os.urandom(8).hex())"
    lines = [f"{meet} and '{number} ' + {mark}" for number in range(12)]

    parsed = read(pool, file("long.lines", "\n".join(lines)))["long.lines"]

    numbers, copies = zip(*map(str.split, parsed.text.splitlines()), strict=True)
    assert numbers == tuple(map(str, range(12)))
    assert len(set(copies)) == 2
    assert parsed.metadata["team"] == "parts"


def test_a_part_that_crashes_fails_its_file_once(pool):
    streams = [file("bad.lines", "1\nos._exit(9)\n3\n1 / 0"), file("good.lines", "1\n2\n3"), file("short.lines", "7")]

    results = [(stream.metadata["path"], result) for stream, result in pool.read(streams)]

    texts = sorted((path, getattr(result, "text", None)) for path, result in results)
    assert texts == [("bad.lines", None), ("good.lines", "1\n2\n3"), ("short.lines", "7")]


@pytest.mark.parametrize(("size", "most"), [(1, 600), (2**22, 10)])
def test_an_endless_source_is_read_only_a_little_ahead(pool, size, most):
    pulled = itertools.count()
    stream = file("a.script", "1" + " " * size)

    next(pool.read(stream for _ in pulled))

    assert next(pulled) <= most


def test_workers_go_on_while_the_caller_holds_a_result(pool, tmp_path):
    results = pool.read(file("a.script", f"Path({str(tmp_path)!r}, '{n}').touch()") for n in range(30))
    next(results)

    wait_until(lambda: len(os.listdir(tmp_path)) == 30)
    assert len(list(results)) == 29


def test_workers_start_only_for_work_and_end_with_the_pool(tmp_path):
    class Announcing(Router):
        def __setstate__(self, state):
            self.__dict__.update(state)
            (tmp_path / str(os.getpid())).touch()

    with Pool(Announcing(), workers=8) as pool:
        for note in notes(3):
            read(pool, note)
        assert len(os.listdir(tmp_path)) == 1

        pool.start(2)
        wait_until(lambda: len(os.listdir(tmp_path)) == 2)

    assert all(is_gone(int(pid)) for pid in os.listdir(tmp_path))
    with pytest.raises(DocmillError, match="closed"):
        read(pool, *notes(1))


def test_a_containers_quota_bounds_the_default_number_of_workers(tmp_path):
    (tmp_path / "half").write_text("50000 100000\n")
    (tmp_path / "all").write_text("max 100000\n")

    assert usable_cores(tmp_path / "half") == 1
    assert usable_cores(tmp_path / "all") == usable_cores(tmp_path / "absent")


def script(folder, body):
    """A user's script with no main guard and a reader of its own."""
    (folder / "main.py").write_text(
        textwrap.dedent("""
            import os, sys
            from docmill.readers import Reader
            from docmill.readers.pool import Pool
            from docmill.readers.router import Router
            from docmill.records import ByteStream

            class Mine(Reader):
                def read(self, stream, router):
                    {body}

            sys.path.insert(0, os.getcwd())
            print("started")
            try:
                with Pool(Router([Mine(match=("*.mine",))])) as pool:
                    for _, parsed in pool.read([ByteStream(b"Hello", None, {{"path": "a.mine"}})]):
                        print(getattr(parsed, "text", parsed))
            except KeyboardInterrupt:
                print("interrupted")
        """).format(body=body)
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", "main.py"], cwd=folder, text=True, start_new_session=True, **pipes)


def test_a_script_runs_once_and_hears_nothing_from_its_workers(tmp_path):
    (tmp_path / "colorsys.py").write_text("raise SystemExit('shadowed the standard library')")
    (tmp_path / "greeting.py").write_text("NAME = b' you'")
    body = (
        "import colorsys, greeting; print('noise'); os.write(1, b'native'); os.write(2, b'native'); "
        "return router.read(ByteStream(stream.data + greeting.NAME + sys.stdin.buffer.read(), 'text/plain'))"
    )

    assert script(tmp_path, body).communicate(timeout=60) == ("started\nHello you\n", "")


@posix
@pytest.mark.parametrize(("sent", "said"), [("SIGKILL", ""), ("SIGINT", "started\ninterrupted\n")])
def test_a_stuck_worker_ends_with_its_parent(request, tmp_path, sent, said):
    stuck = "sum(range(10**18))" if sys.platform == "linux" else "__import__('time').sleep(600)"
    parent = script(tmp_path, f"open(f'{{os.getpid()}}.pid', 'w').close(); {stuck}")
    request.addfinalizer(parent.kill)
    wait_until(lambda: any(tmp_path.glob("*.pid")))

    os.killpg(parent.pid, getattr(signal, sent))

    out, errors = parent.communicate(timeout=60)
    assert said in out
    assert errors == ""
    wait_until(lambda: is_gone(int(next(tmp_path.glob("*.pid")).stem)))
