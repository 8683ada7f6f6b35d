# Two servers and their database. docs/servers.md says how to use it.
name: motorpool

x-database: &database
  MOTORPOOL_DATABASE_URL: postgresql://motorpool@database/motorpool
  PGPASSWORD: ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD in .env}

x-server: &server
  build:
    context: ../..
    dockerfile: docs/docker/Dockerfile
  depends_on:
    database:
      condition: service_healthy
  init: true
  restart: unless-stopped
  # A server that stops waits 20 s for a database that is away.
  stop_grace_period: 40s

services:
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: motorpool
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Set DATABASE_PASSWORD in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, motorpool]
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes: [database:/var/lib/postgresql/data]

  town:
    <<: *server
    environment:
      <<: *database
      SERVER_NAME: town
      PUBLIC_URL: http://localhost:8640
    ports: ["127.0.0.1:8640:8640"]
    volumes: [town:/server, cache:/cache]

  race:
    <<: *server
    environment:
      <<: *database
      SERVER_NAME: race
      PUBLIC_URL: http://localhost:8641
    ports: ["127.0.0.1:8641:8640"]
    volumes: [race:/server, cache:/cache]

volumes:
  database:
  town:
  race:
  cache:
