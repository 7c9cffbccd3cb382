"""Run a Python script with lowdim in the place of scikit-learn's dimensionality reduction."""

import argparse
import runpy
import sys
from pathlib import Path

from . import patch_sklearn


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lowdim", description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the script")
    script = parser.parse_args().script
    if not script.exists():
        parser.error(f"cannot open {script}")
    # What the script would see under plain `python`.
    sys.argv = sys.argv[1:]
    sys.path[0] = str(script.resolve().parent)
    patch_sklearn()
    runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    main()
