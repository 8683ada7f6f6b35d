#!/bin/sh
# Writes a new folder's settings, and runs its server.
set -eu
if [ ! -e motorpool.toml ]; then
    cat >motorpool.toml <<END
[server]
name = "$SERVER_NAME"
host = "0.0.0.0"

[network]
public_url = "$PUBLIC_URL"

[database]
server = "$SERVER_NAME"
END
fi
exec motorpool run "$@"
