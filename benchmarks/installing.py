"""Install the last commit from a wheel and a git URL, and use each with no network: python -m benchmarks.installing

It needs root, for a network namespace, and Chromium.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import report, timed
from tests.browser import chromium, search
from tests.support import serving

ROOT = Path(__file__).resolve().parents[1]


def call(*command: object, **options: object) -> str:
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def use(place: Path) -> None:
    """Inside the namespace."""
    call("ip", "link", "set", "lo", "up")
    (home := place / "home").mkdir()
    options = {"cwd": home, "env": {"HOME": str(home), "PATH": os.defpath, "FONDS_ENCODER": str(place / "encoder")}}
    assert "Marlowe, Cordelia" in call(place / "bin/fonds", "demo", "--no-dashboard", **options)
    assert "is whole" in call(place / "bin/fonds", "verify", "--lake", "fonds-demo/lake", **options)
    command = place / "bin/fonds", "dashboard", "--lake", "fonds-demo/lake", "--port", 8501, "--no-browser"
    with serving(command, 8501, **options), chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(180_000)
        page.goto("http://127.0.0.1:8501")
        assert "Box 3" in search(page, **{"What are you looking for?": "flood damage to a bridge"}).inner_text()


def main() -> None:
    download = re.search(r"RUN hf (.*?) --local-dir", (ROOT / "infra/Dockerfile").read_text(), re.DOTALL)
    with tempfile.TemporaryDirectory() as name:
        call("git", "clone", "--quiet", ROOT, clone := Path(name, "clone"))
        call(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", name, clone)
        wheel = ("--constraint", clone / "constraints.txt", *Path(name).glob("*.whl"))
        for label, source in (("wheel", wheel), ("git", [f"git+{clone.as_uri()}"])):
            with timed(figures := {}, "install_s"):
                call(sys.executable, "-m", "venv", place := Path(name, label))
                call(place / "bin/pip", "install", "--quiet", "--no-compile", *source, cwd=name)
            call(place / "bin/hf", *download[1].replace("\\", "").split(), "--local-dir", place / "encoder")
            with timed(figures, "demo_and_dashboard_s"):
                call("unshare", "--net", sys.executable, "-m", "benchmarks.installing", place, cwd=ROOT)
            report(f"From {label}", figures)
            shutil.rmtree(place)


if __name__ == "__main__":
    use(Path(sys.argv[1])) if sys.argv[1:] else main()
