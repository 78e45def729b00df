"""A real server of the site for a test, and what it has printed."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx


class Server(httpx.Client):
    def __init__(self, address, process, log):
        super().__init__(base_url=address, follow_redirects=True, timeout=60, trust_env=False)
        self.address, self.process, self.log = address, process, log

    def search(self, query, **more):
        return self.get("/search", params={"q": query, **more})

    def paste(self, text, form="", **more):
        return self.post(f"/list{form}", data={"variants": text, **more})


@contextmanager
def started(folder, program, *arguments, **environment):
    """On a free port, which the program prints."""
    log = Path(folder) / "server.log"
    command = [Path(sys.executable).with_name(program), *map(str, arguments), "--port", "0"]
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, stdout=output, stderr=output, stdin=subprocess.DEVNULL, env=os.environ | environment
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not (address := re.search(r"http://127\.0\.0\.1:\d+(?=\D)", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            with Server(address[0], process, log) as server:
                yield server
        finally:
            process.terminate()
    assert not re.search("Traceback|Warning", log.read_text()), log.read_text()
