"""Time whole processes side by side, and print the result as a row of a Markdown table."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parent.parent
SAMPLE_DATA = ROOT.parent / "shared" / "data"
WORK = Path(os.environ.get("ALOFT_BENCHMARK_WORK", ROOT / "benchmarks" / "work"))
"""Inputs and releases are made here once, and kept."""

_ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of the largest process that was waited for."""


def shell(command: str) -> Timing:
    """Run a command, with this environment's programs first on the PATH. It must succeed."""
    start = time.perf_counter()
    process = subprocess.Popen(["bash", "-o", "pipefail", "-c", command], env=_ENVIRONMENT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {command}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def with_all_memory(command: str, every: float = 0.5) -> Timing:
    """`shell`, with the peak memory of all processes together. PSS counts a page that they share only once."""
    memory = 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(shell, command)
        while not running.done():
            with suppress(psutil.Error):
                memory = max(memory, sum(each.memory_full_info().pss for each in psutil.Process().children(True)))
            time.sleep(every)
    return Timing(running.result().seconds, memory / 1e6)


def side_by_side(*commands: str, runs: int = 5, outputs: str = "") -> list[Timing]:
    """The best time of each command. They take turns, so that a busy moment slows them alike.

    `outputs` are removed before each run, so that no command pays for deleting another's.
    """

    def timed(command: str) -> Timing:
        shell(f"rm -f {outputs}")
        return shell(command)

    rounds = [list(map(timed, commands)) for _ in range(runs)]
    return [
        Timing(min(t.seconds for t in timings), max(t.megabytes for t in timings))
        for timings in zip(*rounds, strict=True)
    ]


def heading(title: str) -> None:
    print(f"\n### {title}\n\n| Work | ALoFT | Beside | Its time | Result | Target |\n|---|---|---|---|---|---|")


def row(work: str, ours: float, peer: str, theirs: float, *, at_most: float = 0, faster: float = 0) -> None:
    """The target is to take `at_most` so many times as long as a limit, or to be so many times `faster` than a peer."""
    result = f"{theirs / ours:.1f}x faster" if faster else f"{ours / theirs:.2f}x as long"
    target = f"{faster:g}x faster" if faster else f"at most {at_most:g}x" if at_most else ""
    missed = theirs / ours < faster or 0 < at_most < ours / theirs
    print(f"| {work} | {ours:.3g} s | {peer} | {theirs:.3g} s | {result} | {target}{', missed' * missed} |", flush=True)


def sample_release(assembly: str) -> Path:
    """A release of the real chromosomes in the sample data."""
    folder = WORK / "sample" / assembly
    if not folder.exists():
        shell(f"aloft-build release {assembly} --offline --sources {ROOT}/tests/sample-sources.toml --out {folder}")
    return folder


def snpeff() -> str:
    """The command that annotates a VCF on GRCh37 chr20 and chr21 with SnpEff at its fastest settings."""
    folder = WORK / "snpeff"
    if not (folder / "data/sample/snpEffectPredictor.bin").exists():
        shell(f"{ROOT}/tests/snpeff-database.sh {SAMPLE_DATA} {folder} 20 21")
    options = "-noStats -noLog -nodownload -noMotif -noNextProt -noInteraction -ud 0"
    return f"snpEff ann -c {folder}/snpEff.config {options} sample"
