-- Format 1. A released migration is never edited: a change adds a file.
--
-- Each call of a function here is a whole transaction. So a server that is paused or cut off
-- never holds a lock that another waits for.

CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (1);

-- No two leases ever have the same epoch, even across a restore.
CREATE SEQUENCE epochs;

CREATE TABLE servers (
    name text PRIMARY KEY,
    epoch bigint NOT NULL DEFAULT nextval('epochs'),
    -- A digest of the machine and folder that have the lease, or NULL if it is free.
    owner text,
    renewed timestamptz NOT NULL DEFAULT now(),
    -- The numbers of the lease's latest save and shared write, so that a retry repeats neither.
    saved bigint NOT NULL DEFAULT 0,
    written bigint NOT NULL DEFAULT 0,
    -- JSON: its address, kinds and players. NULL until it takes players.
    info text
);

-- A key can be longer than an index allows. A plugin or key has \\ for a backslash, and \0 for NUL.
CREATE FUNCTION key_digest(plugin text, key text) RETURNS bytea LANGUAGE sql IMMUTABLE
    AS $$ SELECT sha256(convert_to(length(plugin) || ' ' || plugin || key, 'UTF8')) $$;

-- Each server's world, in the tables of the SQLite file.

CREATE TABLE meta (
    server text REFERENCES servers ON DELETE CASCADE,
    name text,
    value text NOT NULL,
    PRIMARY KEY (server, name)
);
CREATE TABLE players (
    server text REFERENCES servers ON DELETE CASCADE,
    id text,
    record text NOT NULL,
    PRIMARY KEY (server, id)
);
CREATE TABLE vehicles (
    server text REFERENCES servers ON DELETE CASCADE,
    id bigint,
    record text NOT NULL,
    PRIMARY KEY (server, id)
);
-- Half empty, so that each second's new rows fit in their pages, and no index changes.
CREATE TABLE motion (
    server text REFERENCES servers ON DELETE CASCADE,
    vehicle bigint,
    state bytea NOT NULL,
    PRIMARY KEY (server, vehicle)
) WITH (fillfactor = 45);
CREATE TABLE imports (
    server text REFERENCES servers ON DELETE CASCADE,
    mark text,
    PRIMARY KEY (server, mark)
);
CREATE TABLE plugin_data (
    rowid bigserial PRIMARY KEY,
    server text NOT NULL REFERENCES servers ON DELETE CASCADE,
    vehicle bigint NOT NULL,
    plugin text NOT NULL,
    key text NOT NULL,
    value text NOT NULL
);
CREATE UNIQUE INDEX ON plugin_data (server, vehicle, key_digest(plugin, key));

-- What the servers share.

-- Every server keeps a copy: players' names, groups, keys and invites. NULL marks a deletion.
CREATE TABLE directory (
    name text PRIMARY KEY,
    value text,
    changed xid8 NOT NULL DEFAULT pg_current_xact_id()
);
CREATE INDEX ON directory (changed);

-- Only the server that holds a player changes their data. Any other may add mail to it.
CREATE TABLE holds (
    player text PRIMARY KEY,
    server text NOT NULL REFERENCES servers ON DELETE CASCADE,
    wanted boolean NOT NULL DEFAULT false
);
CREATE TABLE player_data (
    rowid bigserial PRIMARY KEY,
    player text NOT NULL,
    plugin text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    added xid8 NOT NULL DEFAULT pg_current_xact_id()
);
CREATE UNIQUE INDEX ON player_data (player, key_digest(plugin, key));
CREATE INDEX mail ON player_data (plugin) WHERE plugin LIKE '%/mail';

CREATE TABLE shared (
    rowid bigserial PRIMARY KEY,
    plugin text NOT NULL,
    key text NOT NULL,
    value text NOT NULL,
    version bigint NOT NULL DEFAULT 1
);
CREATE UNIQUE INDEX ON shared (key_digest(plugin, key));

CREATE FUNCTION has_expired(renewed timestamptz) RETURNS boolean LANGUAGE sql
    AS $$ SELECT renewed < clock_timestamp() - interval '10 seconds' $$;

-- The fence, which every write passes. Its lock keeps the lease ours until the transaction ends.
CREATE FUNCTION renew_lease(me text, my_epoch bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE servers SET renewed = clock_timestamp() WHERE name = me AND epoch = my_epoch;
    IF NOT FOUND THEN
        RAISE 'the lease is lost' USING ERRCODE = 'MP001';
    END IF;
END $$;

-- Gives the new epoch, or NULL if another process has the lease. An owner holds its folder's
-- lock, so an earlier process with the same owner is dead.
CREATE FUNCTION take_lease(me text, new_owner text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    taken bigint;
BEGIN
    INSERT INTO servers AS s (name, owner) VALUES (me, new_owner)
    ON CONFLICT (name) DO UPDATE
        SET epoch = excluded.epoch, owner = new_owner, renewed = clock_timestamp(),
            saved = 0, written = 0, info = NULL
        WHERE s.owner IS NULL OR s.owner = new_owner OR has_expired(s.renewed)
    RETURNING epoch INTO taken;
    IF FOUND THEN
        DELETE FROM holds WHERE server = me;
    END IF;
    NOTIFY motorpool;
    RETURN taken;
END $$;

-- Ends a lease and frees its players: one's own by its epoch, or with NULL another that has expired.
CREATE FUNCTION end_lease(server_name text, its_epoch bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE servers SET epoch = nextval('epochs'), owner = NULL, info = NULL
    WHERE name = server_name AND coalesce(epoch = its_epoch, has_expired(renewed));
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    DELETE FROM holds WHERE server = server_name;
    NOTIFY motorpool;
    RETURN true;
END $$;

-- Gives the server that holds the player afterwards. With `insist`, another is asked to let go.
CREATE FUNCTION claim(me text, my_epoch bigint, id text, insist boolean) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM renew_lease(me, my_epoch);
    INSERT INTO holds VALUES (id, me) ON CONFLICT DO NOTHING;
    UPDATE holds SET wanted = true WHERE player = id AND server <> me AND insist AND NOT wanted;
    IF FOUND THEN
        NOTIFY motorpool;
    END IF;
    RETURN (SELECT server FROM holds WHERE player = id);
END $$;

-- Renews the lease, and gives all that has changed since the snapshot `since`. Its commit must be
-- durable: after a crash, PostgreSQL would hand out ids again that the snapshot counts as seen.
CREATE FUNCTION poll(me text, my_epoch bigint, since pg_snapshot, new_info text, mailboxes text[])
RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM renew_lease(me, my_epoch);
    UPDATE servers SET info = new_info WHERE name = me AND new_info IS NOT NULL;
    -- After pg_dump has carried the data to another cluster, its ids may lie in that one's future.
    UPDATE directory SET changed = DEFAULT WHERE changed >= pg_snapshot_xmax(pg_current_snapshot());
    IF pg_snapshot_xmax(since) > pg_snapshot_xmax(pg_current_snapshot()) THEN
        since := '1:1:';
    END IF;
    RETURN json_build_object(
        'snapshot', pg_current_snapshot()::text,
        'saved', (SELECT saved FROM servers WHERE name = me),
        'directory', ARRAY(
            SELECT json_build_array(name, value) FROM directory
            WHERE changed >= pg_snapshot_xmin(since) AND NOT pg_visible_in_snapshot(changed, since)
        ),
        'wanted', ARRAY(SELECT player FROM holds WHERE server = me AND wanted),
        'mail', ARRAY(
            SELECT json_build_array(plugin, player, key, value)
            FROM player_data JOIN holds USING (player)
            WHERE plugin LIKE '%/mail' AND server = me AND NOT pg_visible_in_snapshot(added, since)
            ORDER BY rowid
        ),
        'addressees', ARRAY(
            SELECT DISTINCT player FROM player_data d
            WHERE plugin LIKE '%/mail' AND plugin = ANY (mailboxes)
                AND NOT EXISTS (SELECT FROM holds h WHERE h.player = d.player)
            LIMIT 20
        )
    );
END $$;

-- Stores the value if its version is still `expected`, and gives whether it did.
CREATE FUNCTION write_shared(
    me text, my_epoch bigint, number bigint, its_plugin text, its_key text, expected bigint, new text
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM renew_lease(me, my_epoch);
    IF (SELECT written FROM servers WHERE name = me) = number THEN
        RETURN true;
    END IF;
    IF expected = 0 THEN
        INSERT INTO shared (plugin, key, value) VALUES (its_plugin, its_key, new)
        ON CONFLICT DO NOTHING;
    ELSE
        UPDATE shared SET value = new, version = version + 1
        WHERE key_digest(plugin, key) = key_digest(its_plugin, its_key) AND version = expected;
    END IF;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE servers SET written = number WHERE name = me;
    RETURN true;
END $$;

-- Each member of `batch` is a list of rows. A row whose value is null is deleted.
CREATE FUNCTION save(
    me text, my_epoch bigint, previous bigint, number bigint, batch jsonb, motions bytea
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    last bigint;
    gone bigint[] := ARRAY(
        SELECT (r->>0)::bigint FROM jsonb_array_elements(batch->'vehicles') r WHERE r->>1 IS NULL
    );
    size integer := length(motions) / greatest(jsonb_array_length(batch->'moved'), 1);
    r jsonb;
BEGIN
    PERFORM renew_lease(me, my_epoch);
    SELECT saved INTO last FROM servers WHERE name = me;
    IF last = number THEN
        RETURN;
    ELSIF last <> previous THEN
        -- The database has been rolled back, and this batch builds on saves that it lacks.
        RAISE 'earlier saves are missing' USING ERRCODE = 'MP001';
    END IF;

    INSERT INTO meta SELECT me, e->>0, e->>1 FROM jsonb_array_elements(batch->'meta') e
    ON CONFLICT (server, name) DO UPDATE SET value = excluded.value;

    INSERT INTO motion
    SELECT me, id::bigint, substring(motions FROM (n::integer - 1) * size + 1 FOR size)
    FROM jsonb_array_elements_text(batch->'moved') WITH ORDINALITY AS moved (id, n)
    ON CONFLICT (server, vehicle) DO UPDATE SET state = excluded.state;

    INSERT INTO players SELECT me, e->>0, e->>1 FROM jsonb_array_elements(batch->'players') e
    ON CONFLICT (server, id) DO UPDATE SET record = excluded.record;

    INSERT INTO vehicles SELECT me, (e->>0)::bigint, e->>1
    FROM jsonb_array_elements(batch->'vehicles') e WHERE e->>1 IS NOT NULL
    ON CONFLICT (server, id) DO UPDATE SET record = excluded.record;

    INSERT INTO imports SELECT me, jsonb_array_elements_text(batch->'imports')
    ON CONFLICT DO NOTHING;

    FOR r IN SELECT jsonb_array_elements(batch->'plugin_data') LOOP
        IF r->>3 IS NULL THEN
            DELETE FROM plugin_data WHERE server = me AND vehicle = (r->>1)::bigint
                AND key_digest(plugin, key) = key_digest(r->>0, r->>2);
        ELSE
            INSERT INTO plugin_data (server, plugin, vehicle, key, value)
            VALUES (me, r->>0, (r->>1)::bigint, r->>2, r->>3)
            ON CONFLICT (server, vehicle, key_digest(plugin, key))
            DO UPDATE SET value = excluded.value;
        END IF;
    END LOOP;

    FOR r IN SELECT jsonb_array_elements(batch->'player_data') LOOP
        IF r->>3 IS NULL THEN
            DELETE FROM player_data
            WHERE player = r->>1 AND key_digest(plugin, key) = key_digest(r->>0, r->>2);
        ELSE
            INSERT INTO player_data (plugin, player, key, value) VALUES (r->>0, r->>1, r->>2, r->>3)
            ON CONFLICT (player, key_digest(plugin, key)) DO UPDATE SET value = excluded.value;
        END IF;
    END LOOP;

    IF gone <> '{}' THEN
        DELETE FROM vehicles WHERE server = me AND id = ANY (gone);
        DELETE FROM motion WHERE server = me AND vehicle = ANY (gone);
        DELETE FROM plugin_data WHERE server = me AND vehicle = ANY (gone);
    END IF;

    -- In one order on every server, so that no two deadlock.
    INSERT INTO directory SELECT e->>0, e->>1 FROM jsonb_array_elements(batch->'directory') e
    ORDER BY 1
    ON CONFLICT (name) DO UPDATE SET value = excluded.value, changed = excluded.changed;

    DELETE FROM holds
    WHERE server = me AND player IN (SELECT jsonb_array_elements_text(batch->'released'));

    UPDATE servers SET saved = number, renewed = clock_timestamp() WHERE name = me;
    IF (batch->>'concerns_others')::boolean THEN
        NOTIFY motorpool;
    END IF;
END $$;
