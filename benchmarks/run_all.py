"""Time every interface, on the sample chromosomes and on a whole synthetic release. It takes about 20 minutes."""

import subprocess
import sys
from pathlib import Path

from synthetic_genome import synthetic_release
from timing import sample_release

HERE = Path(__file__).parent


def script(name: str, *arguments: Path) -> None:
    subprocess.run([sys.executable, HERE / f"{name}.py", *arguments], check=True)


def main() -> None:
    script("build")
    for release in (sample_release("GRCh37"), synthetic_release()):
        script("lookup", release)
        script("annotate", release)
    for name in ("report", "site_pages", "model"):
        script(name)


if __name__ == "__main__":
    main()
