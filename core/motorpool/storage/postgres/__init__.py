"""The PostgreSQL back end, which several servers share. It needs the extra `postgres`."""

from importlib.util import find_spec

from motorpool.common.errors import MotorpoolError

if find_spec("psycopg") is None:
    raise MotorpoolError(
        "PostgreSQL needs the package psycopg. In motorpool's source folder, run "
        '`pip install ".[postgres]"`.'
    )
