"""The database's format. A released migration is never edited: a change adds one."""

# "MTPL", in the file's header.
APPLICATION_ID = 0x4D54504C

MIGRATIONS = (
    """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
    CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE players (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE vehicles (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE motion (vehicle INTEGER PRIMARY KEY, state BLOB NOT NULL);
    CREATE TABLE imports (mark TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE plugin_data (
        vehicle INTEGER NOT NULL, -- 0 for ctx.store
        plugin TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        UNIQUE (vehicle, plugin, key)
    );
    """,
    """
    CREATE TABLE player_data (
        player TEXT NOT NULL,
        plugin TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        UNIQUE (player, plugin, key)
    );
    """,
    """
    -- No table changes. A vehicle's record may hold `drowned`.
    """,
    """
    CREATE TABLE shared (
        plugin TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        UNIQUE (plugin, key)
    );
    """,
)

FORMAT_VERSION = len(MIGRATIONS)
