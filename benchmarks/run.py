"""Time recsys beside its peers: `python benchmarks/run.py [GROUP ...]`, or `make bench`."""

import sys
from importlib import import_module

from harness import HERE

if __name__ == "__main__":
    areas = [import_module(f"groups.{p.stem}") for p in sorted((HERE / "groups").glob("*.py"))]
    by_name = {group.__name__: group for area in areas for group in area.GROUPS}
    if set(sys.argv[1:]) - set(by_name):
        raise SystemExit(f"The groups are: {', '.join(by_name)}")
    print("| Job | Side | Seconds | Ratio | Peak GB | Check |\n|:--|:--|--:|--:|--:|--:|")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
