"""The second process does part of the work, changes no result, and never outlives the first."""

import os
import subprocess
import sys
from itertools import islice
from pathlib import Path

import psutil
import pytest
from variant_files import annotate, record, starter, vcf

from aloft_core.consequence.variants import Variant
from aloft_lookup.render.formats import Format, answer_lines

pytestmark = pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


@pytest.fixture(scope="module")
def text():
    """Several batches of stops, with a frameshift now and then."""
    stops = [Variant(*row[:4]) for row in starter().stops_in_region("21")]
    return vcf(*(record(stop if n % 100 else stop._replace(alt=stop.ref + "A")) for n, stop in enumerate(stops)))


@pytest.fixture
def waiting():
    """The command, as it waits for input, and its second process."""
    command = [Path(sys.executable).with_name("aloft-lookup"), "annotate", "-", "--release", starter().release.folder]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as first:
        while not (children := psutil.Process(first.pid).children()):
            assert first.poll() is None
        yield first, children[0]


def test_results_are_those_of_one_process(waiting, text, tmp_path):
    first, _ = waiting
    assert first.communicate(text)[0] == annotate(tmp_path, text)[0]
    assert first.returncode == 0


def test_a_long_list_gets_the_answers_of_one_process(lookup):
    stops = [str(Variant(*row[:4])) for row in islice(starter().stops_in_region("21"), 10_000)]
    queries = [*stops[:5000], "21:38877745:CG:C", "DYRK1A:p.Arg467Ter", "nonsense", *stops[5000:]]
    done = lookup("--release", starter().release.folder, "--format", "tsv", input="\n".join(queries), status=1)
    assert done.stdout.splitlines() == list(answer_lines(starter().many(queries), starter(), Format.TSV))


def test_its_death_is_an_error(waiting, text):
    first, second = waiting
    second.kill()
    assert first.communicate(text)[1] == "aloft-lookup: the second process was killed, perhaps for lack of memory\n"
    assert first.returncode == 1


def test_tasks_are_shared_in_order_and_errors_come_back():
    script = """
import os
from aloft_lookup.second_process import SecondProcess
one, other = SecondProcess(), SecondProcess()
done = list(one.share(os.getpid, ((number, ()) for number in range(50))))
print([number for number, _ in done] == list(range(50)), len({process for _, process in done}))
list(other.share(int, [(0, ("one",)), (1, ("1",))]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "True 2\n" and "ValueError: invalid literal" in done.stderr


def test_it_ends_when_the_first_is_killed(waiting):
    first, second = waiting
    first.kill()
    alive = psutil.wait_procs([second], timeout=5)[1]
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
