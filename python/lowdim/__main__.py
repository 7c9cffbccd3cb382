"""Run a Python program with lowdim in the place of scikit-learn's methods and umap.UMAP."""

import argparse
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from ._patch import NAMES, patch_sklearn


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m lowdim", description=__doc__)
    parser.add_argument("--only", metavar="NAMES", help="replace only these, as in PCA,TSNE")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("-m", action="store_true", help="the program is a module")
    kind.add_argument("-c", action="store_true", help="the program is a string of code")
    parser.add_argument("program", help="a script, unless -m or -c says otherwise")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the program")
    return parser


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    try:
        patch_sklearn(options.only.split(",") if options.only else NAMES)
    except ValueError as error:
        parser.error(str(error))
    # Each kind sees what it would under plain `python`. argparse would drop a "--" among these.
    position = sys.argv.index(options.program, len(sys.argv) - len(options.arguments) - 2)
    sys.argv = sys.argv[position:]
    if options.m:
        if not find_spec(options.program.partition(".")[0]):
            parser.error(f"no module named {options.program}")
        runpy.run_module(options.program, run_name="__main__", alter_sys=True)
    elif options.c:
        sys.argv[0] = "-c"
        sys.path[0] = ""
        sys.modules["__main__"] = program = ModuleType("__main__")
        exec(compile(options.program, "<string>", "exec"), vars(program))
    else:
        script = Path(options.program)
        if not script.exists():
            parser.error(f"cannot open {script}")
        sys.path[0] = str(script.resolve().parent)
        runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    main()
