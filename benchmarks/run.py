"""Runs every benchmark, each in a process of its own: `python benchmarks/run.py [--json]`.

It exits with 1 if a target is missed. The soak and the fuzzer are run on their own.
"""

from __future__ import annotations

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# Each benchmark, and the package without which it can't run.
BENCHMARKS = {
    "dispatch": None,
    "planar": None,
    "planar_jolt": "culverin",
    "dynamics": "culverin",
    "threads": None,
    "craft": None,
    "pile": None,
    "whole_tick": "psutil",
    "areas": None,
    "scaling": None,
    "startup": None,
    "reloads": "psutil",
    "network": None,
    "screens": None,
    "sandbox": "psutil",
    "recording": None,
    "postgres": "psycopg",
    "steering": "playwright",
    "page": "playwright",
}
INSTALL = "On Python 3.12 or later: pip install -e '.[bench]'"


def run(name: str, needs: str | None, *, as_json: bool) -> dict[str, Any]:
    print(f"\n{name}", file=sys.stderr, flush=True)
    if needs is not None and find_spec(needs) is None:
        print(f"Skipped: {needs} isn't installed. {INSTALL}", file=sys.stderr)
        return {"skipped": f"{needs} isn't installed"}
    command = [sys.executable, str(Path(__file__).with_name(f"{name}.py"))]
    if not as_json:
        return {"passed": subprocess.run(command).returncode == 0}
    done = subprocess.run([*command, "--json"], stdout=subprocess.PIPE)
    return {"passed": done.returncode == 0, "figures": json.loads(done.stdout or "{}")}


def main(*, as_json: bool) -> int:
    results = {name: run(name, needs, as_json=as_json) for name, needs in BENCHMARKS.items()}
    if as_json:
        print(json.dumps(results, indent=2))
    failed = [name for name, result in results.items() if result.get("passed") is False]
    if failed:
        print(f"\nFailed, or missed a target: {', '.join(failed)}.", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--json"]):
        sys.exit(__doc__)
    sys.exit(main(as_json="--json" in sys.argv))
