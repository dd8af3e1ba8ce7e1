"""Times the `enriched_chunks` stage against a server that takes 200 ms a call, with 32 workers: 160 calls a second.

    python benchmarks/enrichment.py [--calls N]

It runs on many small files and on one large one, and prints one line of JSON for each. The time is the whole
stage's, with its imports, its saved replies and its Parquet file.
"""

import argparse
import json
import subprocess
import sys
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1] / "tests"))

SECONDS, WORKERS = 0.2, 32
CONFIG = '[llm]\nbase_url = "{url}"\nmodel = "scripted"\nworkers = {workers}\n\n[[enrichers]]\nuse = "keywords"\n'


def serve(pipe) -> None:
    from llm_server import LLMServer, Say

    with LLMServer(lambda request: Say("alpha, beta, gamma", delay=SECONDS), checked=False) as server:
        pipe.send(server.url)
        pipe.recv()


def section(number: int) -> str:
    return f"# Rule {number}\n\n" + " ".join(f"Clause {number}.{n} binds every visitor of the site." for n in range(11))


def measure(url: str, files: list[str]) -> dict[str, float]:
    with TemporaryDirectory() as name:
        (docs := Path(name) / "docs").mkdir()
        for number, text in enumerate(files):
            (docs / f"{number}.md").write_text(text)
        (Path(name) / "docmill.toml").write_text(CONFIG.format(url=url, workers=WORKERS))
        command = [sys.executable, "-m", "docmill", "sync", "docs", "--until", "enriched_chunks", "--json"]
        report = json.loads(subprocess.run(command, cwd=name, stdout=subprocess.PIPE, check=True).stdout)
    counts = report["stages"]["enriched_chunks"]
    rate = counts["calls"] / counts["seconds"]
    return {
        "calls": counts["calls"],
        "seconds": counts["seconds"],
        "calls_a_second": round(rate, 1),
        "share_of_ideal": round(rate * SECONDS / WORKERS, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--calls", type=int, default=4000, help="about how many chunks each corpus has")
    sections = list(map(section, range(parser.parse_args().calls)))
    # In a process of its own, as a real server is.
    spawn = get_context("spawn")
    ours, theirs = spawn.Pipe()
    spawn.Process(target=serve, args=(theirs,), daemon=True).start()
    url = ours.recv()
    for corpus, files in {"many small files": sections, "one large file": ["\n\n".join(sections)]}.items():
        print(json.dumps({"corpus": corpus, **measure(url, files)}), flush=True)


if __name__ == "__main__":
    main()
