"""Times planar cars beside Jolt's, as `dynamics.py` does: `python benchmarks/planar_jolt.py`.

It needs Python 3.12 or later, and the `bench` extra.
"""

from __future__ import annotations

import sys

from cars import PLANAR_COUPE

from dynamics import compare

if __name__ == "__main__":
    # Fewer than 2,048 planar vehicles would leave our second thread idle.
    sys.exit(compare(PLANAR_COUPE, [(1024, 1), (2304, 2)], least_ratio=8.0))
