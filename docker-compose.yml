# A lasting Temporal server for a team. One person needs none of this: `execgraph up` starts a server of its own.
#
#   docker compose up --detach --wait ui
#   export TEMPORAL_ADDRESS=127.0.0.1:7233 EXECGRAPH_UI_URL=http://127.0.0.1:8233
#
# It has no login, and whoever reaches it can steer agents, so its ports are on loopback. See docs/operations.md.
name: execgraph

x-database-password: &database-password ${POSTGRES_PASSWORD:-temporal}

# Keep its version equal to the server's: it holds the server's schema.
x-admin-job: &admin-job
  image: temporalio/admin-tools:1.30.1
  entrypoint: [/bin/sh, -euc]
  restart: on-failure:5

services:
  postgres:
    image: postgres:16.4
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *database-password
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the temporary server that initialises the volume listens on a socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 3s
      retries: 40

  # Creates the two databases, or brings their schemas up to date.
  schema:
    <<: *admin-job
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PASSWORD: *database-password
    command:
      - |
        prepare() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    configs:
      - { source: tuning, target: /etc/temporal/tuning.yaml }
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 3s
      retries: 40

  # Creates the namespace and execgraph's search attributes, unless they are there.
  namespace:
    <<: *admin-job
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        temporal operator namespace describe --namespace default ||
          temporal operator namespace create --namespace default --retention 2160h
        # The server takes some seconds to notice a new namespace.
        for attempt in 1 2 3 4 5 6 7 8 9 10; do
          temporal operator search-attribute create --namespace default \
            --name ExecgraphProject --type Keyword \
            --name ExecgraphState --type Keyword \
            --name ExecgraphWaiting --type Bool && exit
          sleep 3
        done
        exit 1

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      namespace: { condition: service_completed_successfully }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # Lets the UI send signals over plain HTTP.
      TEMPORAL_CSRF_COOKIE_INSECURE: 'true'
    ports: ['127.0.0.1:8233:8080']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '8080']
      interval: 3s
      retries: 40

configs:
  # The embedded server's settings for speed: see src/services/server/tuning.ts.
  tuning:
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 2000 }]
      history.timerProcessorMaxPollRPS: [{ value: 2000 }]
      system.enableActivityEagerExecution: [{ value: true }]

volumes:
  database:
