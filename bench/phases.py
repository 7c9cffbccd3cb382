"""Show where one of lowdim's fits spends its time, phase by phase."""

import argparse

import inputs
import lowdim
from cases import CASES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "case", choices=[name for name, case in CASES.items() if "lowdim" in case.contenders]
    )
    parser.add_argument("--size", type=int, help="the number of rows")
    inputs.add_arguments(parser)
    args = parser.parse_args()
    case = CASES[args.case]
    X = inputs.load(args.data or case.data, args.size or case.size, args.data_dir)
    X = X.astype(case.dtype, copy=False)
    lowdim.show_config()
    with lowdim.profile() as seconds:
        case.contenders["lowdim"](X)
    total = sum(seconds.values())
    print(f"\n{args.case} on {X.shape[0]:,} x {X.shape[1]:,}: {total:.3f} s")
    for phase, spent in seconds.items():
        print(f"{phase:18}{spent:9.3f} s {spent / total:5.0%}  {'#' * round(40 * spent / total)}")


if __name__ == "__main__":
    main()
