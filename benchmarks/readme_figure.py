"""Photograph the report of the README's example: `python -m benchmarks.readme_figure`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.datasets import load_breast_cancer

import fewest

PICTURE = Path(__file__).parents[1] / "docs/images/report.png"


def main():
    browser = shutil.which(os.environ.get("FEWEST_BROWSER", "chromium"))
    if not browser:
        sys.exit("The picture needs Chromium; put it on PATH, or name it in FEWEST_BROWSER.")
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    with TemporaryDirectory() as folder:
        page = Path(folder, "why.html")
        fewest.FewestSelector().fit(X, y).result_.write_report(page)
        flags = ["--headless", "--hide-scrollbars", "--window-size=1120,1003"]
        flags += ["--disable-gpu", "--run-all-compositor-stages-before-draw"]
        flags += [
            "--disable-background-networking",
            "--disable-component-update",
            f"--user-data-dir={folder}",
        ]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")  # without which it will not start as root
        command = [browser, *flags, f"--screenshot={PICTURE}", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    main()
