"""The size of the databases' write-ahead logs."""

import sqlite3
from contextlib import closing

from motorpool import Server
from motorpool.storage.sqlite import JOURNAL_BYTES
from support.plugins import run_plugin


def test_the_log_stays_small_and_shrinks_after_a_reader_has_held_it(tmp_path):
    with Server(tmp_path) as server:
        ctx, journal = run_plugin(server, "hoarder", ""), tmp_path / "data/motorpool.db-wal"

        def sizes_over_saves(count):
            for _ in range(count):
                ctx.store["turn"] = turn = ctx.store.get("turn", 0) + 1
                ctx.store["pile"] = str(turn % 10) * 400_000
                server.save()
                yield journal.stat().st_size

        assert max(sizes_over_saves(8)) < 1.5 * JOURNAL_BYTES
        with closing(sqlite3.connect(tmp_path / "data/motorpool.db")) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT * FROM meta").fetchall()
            assert max(sizes_over_saves(8)) > 3 * JOURNAL_BYTES
        assert list(sizes_over_saves(2))[-1] <= 2 * JOURNAL_BYTES
