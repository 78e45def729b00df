"""Whatever goes wrong, no output is left half written and no input is harmed."""

import gzip
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pysam.bcftools
import pytest
from releases import small_releases
from variant_files import INTERGENIC, STOP, annotate, content, infos, record, vcf

from aloft_core.errors import InputError
from aloft_lookup.vcf import bgzf_blocks as bgzf
from aloft_lookup.vcf import chunks

COMMAND = [Path(sys.executable).with_name("aloft-lookup"), "annotate"]
LONG = vcf(STOP) + f"{record(INTERGENIC)}\n" * 20_000


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("has_contigs", [True, False])
@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("21\t100\t.\tA", "4 of the header's 8 columns"),
        ("21 100 . A C . . .", "1 of the header's 8 columns"),
        ("21\tten\t.\tA\tC\t.\t.\t.", "'ten' is not a whole number"),
        ("21\t100\t.\t\tC\t.\t.\t.", "REF or ALT is empty"),
    ],
)
def test_a_bad_line_is_named_by_number(line, fault, has_contigs, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK", 100_000)
    (tmp_path / "out.vcf").write_text("earlier")
    with pytest.raises(InputError, match=f"line 20006: .*{fault}"):
        annotate(tmp_path, f"{LONG if has_contigs else LONG.replace('length', 'size')}\n{line}\n{record(STOP)}\n")
    assert names(tmp_path) == ["in", "out.vcf"] and (tmp_path / "out.vcf").read_text() == "earlier"


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "is empty"),
        (vcf()[:30], "cut off"),
        (vcf(STOP).replace("\t", ","), "begins as a VCF"),
        (vcf(record(STOP, ".", "GT", "0/1"), samples="AB"), "10 of the header's 11"),
        (vcf(record(STOP, ".", "GT", "0/1", "0/1"), samples="AB")[:-3], "line 4: the file is cut off"),
        (vcf(record(STOP, ".", "GT", "0/1", "0/1"), samples="AB")[:-2], "line 4: the file is cut off"),
        (bgzf.compress(LONG.encode()), "cut off"),
        (bytes(range(256)) * 9, "not a VCF"),
        (bgzf.compress(vcf().encode()) + gzip.compress(f"{record(STOP)}\n".encode()), "goes on as plain gzip"),
        (vcf(STOP, record(STOP) + "\0" * 512, STOP), "line 5: it has a run of zero bytes"),
    ],
    ids=range(10),
)
def test_damaged_files_are_refused(data, fault, tmp_path):
    with pytest.raises(InputError, match=fault):
        annotate(tmp_path, data)
    assert names(tmp_path) == ["in"]


@pytest.mark.parametrize("out", ["out.vcf", "out.bcf"])
@pytest.mark.parametrize("is_compressed", [True, False])
def test_a_cut_off_bcf_is_refused(is_compressed, out, tmp_path):
    (tmp_path / "in").write_text(LONG)
    pysam.bcftools.view("-Ob", "-o", str(tmp_path / "whole.bcf"), str(tmp_path / "in"), catch_stdout=False)
    whole = (tmp_path / "whole.bcf").read_bytes() if is_compressed else content(tmp_path / "whole.bcf")
    with pytest.raises(InputError, match="cut off"):
        annotate(tmp_path, whole[:-40], out)
    assert names(tmp_path) == ["in", "whole.bcf"]


def test_the_input_cannot_be_the_output(run, tmp_path):
    (source := tmp_path / "in.vcf").write_text(vcf(STOP))
    (tmp_path / "link.vcf").symlink_to(source)
    assert "input itself" in run("aloft-lookup", "annotate", source, "-o", tmp_path / "link.vcf", status=1).stderr
    with source.open("a") as appending:
        assert subprocess.run([*COMMAND, source], stdout=appending, stderr=subprocess.PIPE).returncode == 1
    assert source.read_text() == vcf(STOP)


def test_a_full_disk(run, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    arguments = "annotate", "-", "-o", tmp_path / "out.vcf", "--tables", tmp_path / "tables"
    done = run("aloft-lookup", *arguments, input=LONG, status=1, preexec_fn=limit_file_size)
    assert done.stderr.count("\n") == 1 and not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_nothing(interruption, tmp_path):
    def take_signals():
        signal.signal(interruption, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": take_signals}
    with subprocess.Popen([*COMMAND, "-", "-o", tmp_path / "out.vcf"], **pipes) as process:
        process.stdin.write((LONG + f"{record(INTERGENIC)}\n" * 400_000).encode())
        while not names(tmp_path) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(interruption)
        process.stdin.close()
        assert process.wait(60) == 128 + interruption
        assert b"Traceback" not in process.stderr.read()
    assert not names(tmp_path)


def test_a_signal_ends_a_run_that_waits_for_more_of_a_bcf(tmp_path):
    (tmp_path / "in.vcf").write_text(vcf(*(f"21\t{pos}\t{'x' * 1000}\tA\tC\t.\t.\t." for pos in range(1, 16_000))))
    pysam.bcftools.view("-Ob", "-o", str(tmp_path / "in.bcf"), str(tmp_path / "in.vcf"), catch_stdout=False)
    with subprocess.Popen([*COMMAND, "-", "-o", tmp_path / "out.vcf"], stdin=subprocess.PIPE) as process:
        process.stdin.write(content(tmp_path / "in.bcf"))
        while not list(tmp_path.glob(".aloft-*/.lock-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert names(tmp_path) == ["in.bcf", "in.vcf"]


def test_the_next_run_removes_the_draft_of_a_killed_run_but_not_of_a_running_one(tmp_path):
    with subprocess.Popen([*COMMAND, "-", "-o", tmp_path / "killed.vcf"], stdin=subprocess.PIPE) as process:
        process.stdin.write((LONG + f"{record(INTERGENIC)}\n" * 400_000).encode())
        while not list(tmp_path.glob(".aloft-*/.lock-*")):
            assert process.poll() is None
            time.sleep(0.01)
        annotate(tmp_path, vcf(STOP))
        assert len(list(tmp_path.glob(".aloft-*"))) == 1
        process.kill()
    annotate(tmp_path, vcf(STOP))
    assert names(tmp_path) == ["in", "out.vcf"]


def test_a_read_only_output_is_refused(run, tmp_path):
    (out := tmp_path / "out.vcf").write_text("earlier")
    out.chmod(0o444)
    assert "out.vcf: it is read-only" in run("aloft-lookup", "annotate", "-", "-o", out, input=LONG, status=1).stderr
    assert out.read_text() == "earlier" and names(tmp_path) == ["out.vcf"]


@pytest.mark.parametrize(("out", "index"), [("out.vcf.gz", "tbi"), ("out.bcf", "csi")])
def test_no_index_outlives_its_file(out, index, tmp_path):
    (tmp_path / f"{out}.csi").write_text("of an earlier file")
    annotate(tmp_path, vcf(STOP), out, index=True)
    assert names(tmp_path) == ["in", out, f"{out}.{index}"]
    with pytest.raises(InputError):
        annotate(tmp_path, LONG + "21\t100\n", out)
    assert names(tmp_path) == ["in", out, f"{out}.{index}"]
    annotate(tmp_path, vcf(INTERGENIC, STOP), out)
    assert names(tmp_path) == ["in", out]


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "in.vcf").write_text(LONG + f"{record(INTERGENIC)}\n" * 100_000)
    with subprocess.Popen([*COMMAND, tmp_path / "in.vcf"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"##fileformat")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_link_and_the_permissions_of_its_file_stay(tmp_path):
    (tmp_path / "private.vcf").touch(0o600)
    (tmp_path / "out.vcf").symlink_to("private.vcf")
    annotate(tmp_path, vcf(STOP))
    assert (tmp_path / "out.vcf").is_symlink() and (tmp_path / "private.vcf").stat().st_mode & 0o777 == 0o600
    assert infos((tmp_path / "private.vcf").read_text())[0]["ALOFT_GENE"] == "DYRK1A"


def test_named_pipes_at_both_ends(run, tmp_path):
    source, target, read = tmp_path / "in", tmp_path / "out", []
    os.mkfifo(source), os.mkfifo(target)
    threading.Thread(target=source.write_text, args=[vcf(STOP)], daemon=True).start()
    (reader := threading.Thread(target=lambda: read.append(target.read_text()), daemon=True)).start()
    assert "Scored 1 " in run("aloft-lookup", "annotate", source, "-o", target).stderr
    reader.join(60)
    assert target.is_fifo() and infos(read[0])[0]["ALOFT_GENE"] == "DYRK1A"


def test_dev_stdout_appends_where_the_shell_does(tmp_path):
    (log := tmp_path / "log").write_text("#earlier\n")
    with log.open("a") as appending:
        subprocess.run([*COMMAND, "-", "-o", "/dev/stdout"], input=vcf(STOP), text=True, stdout=appending, check=True)
    assert log.read_text().startswith("#earlier\n##fileformat") and names(tmp_path) == ["log"]


def test_a_refusal_prints_nothing_and_wrong_usage_has_its_own_status(run):
    assert (
        run(
            "aloft-lookup", "annotate", "-", "-r", small_releases(), input=vcf(STOP._replace(chrom="1")), status=1
        ).stdout
        == ""
    )
    assert "--index needs" in run("aloft-lookup", "annotate", "-", "--index", status=2).stderr
