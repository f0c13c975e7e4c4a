# Luge on several workers, with a sample shop to share. docs/operations.md says how to start it.
name: luge

x-password: &password ${STACK_PASSWORD:?Put it in .env, as docs/operations.md shows}

x-luge-environment: &luge-environment
  TEMPORAL_ADDRESS: temporal:7233
  LUGE_TEMPORAL_UI: http://127.0.0.1:8233
  LUGE_MASK_SECRET: ${LUGE_MASK_SECRET:?Put it in .env, as docs/operations.md shows}
  LUGE_CREDENTIALS_KEY: ${LUGE_CREDENTIALS_KEY:?Put it in .env, as docs/operations.md shows}
  SHOP_URL: postgres://luge:${STACK_PASSWORD}@shop/shop
  MART_URL: postgres://luge:${STACK_PASSWORD}@shop/mart
  S3_ENDPOINT: http://minio:9000
  S3_SECRET: *password

x-luge: &luge
  build: .
  init: true
  restart: unless-stopped
  environment: *luge-environment
  volumes: [./examples/compose/luge.yaml:/project/luge.yaml:ro]
  depends_on:
    temporal-namespace: { condition: service_completed_successfully }
    minio: { condition: service_healthy }
    shop: { condition: service_healthy }

x-postgres: &postgres
  image: postgres:16
  restart: unless-stopped
  environment:
    POSTGRES_PASSWORD: *password
  healthcheck:
    # Over TCP, as the server that runs the first scripts listens only on a socket.
    test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
    interval: 2s
    retries: 60

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.31.0
  restart: on-failure:5
  volumes: [./examples/compose/set-up-temporal.sh:/set-up-temporal.sh:ro]
  entrypoint: [/bin/sh, /set-up-temporal.sh]
  environment:
    SQL_PLUGIN: postgres12
    SQL_HOST: temporal-database
    SQL_PORT: 5432
    SQL_USER: postgres
    SQL_PASSWORD: *password
    TEMPORAL_ADDRESS: temporal:7233

services:
  worker:
    <<: *luge
    command: [worker]
    # A worker gives running work ten seconds, and then hands it back.
    stop_grace_period: 30s
    environment:
      <<: *luge-environment
      LUGE_METRICS_ADDRESS: 0.0.0.0:9464
    healthcheck:
      test:
        [
          CMD,
          node,
          -e,
          "fetch('http://127.0.0.1:9464/health').then((reply) => process.exit(reply.ok ? 0 : 1))",
        ]
      interval: 15s
      start_period: 30s

  apply:
    <<: *luge
    command: [apply]
    restart: on-failure:5

  console:
    <<: *luge
    command: [console, --host, 0.0.0.0, --port, '5843']
    environment:
      <<: *luge-environment
      LUGE_CONSOLE_TOKEN: ${LUGE_CONSOLE_TOKEN:?Put it in .env, as docs/operations.md shows}
      LUGE_CONSOLE_READ_TOKEN: ${LUGE_CONSOLE_READ_TOKEN:-}
    ports: [127.0.0.1:5843:5843]

  shop:
    <<: *postgres
    volumes:
      - shop:/var/lib/postgresql/data
      - ./examples/compose/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro

  shoppers:
    image: postgres:16
    init: true
    restart: unless-stopped
    command: [psql, --quiet, --host=shop, --username=postgres, --dbname=shop, --command=CALL do_business()]
    environment:
      PGPASSWORD: *password
    depends_on:
      shop: { condition: service_healthy }

  minio:
    # MinIO publishes no more images. This is the one in its own repository's Compose example.
    image: quay.io/minio/minio:RELEASE.2025-09-06T17-38-46Z
    restart: unless-stopped
    # The folder is the bucket.
    entrypoint: [/bin/sh, -c, 'mkdir -p /data/deliveries && exec minio server /data --console-address :9001']
    environment:
      MINIO_ROOT_USER: luge
      MINIO_ROOT_PASSWORD: *password
      MINIO_UPDATE: 'off'
    volumes: [minio:/data]
    ports: [127.0.0.1:9000:9000, 127.0.0.1:9001:9001]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      retries: 60

  temporal-database:
    <<: *postgres
    volumes: [temporal:/var/lib/postgresql/data]

  temporal-schema:
    <<: *temporal-tools
    command: [schema]
    depends_on:
      temporal-database: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: temporal-database
      POSTGRES_USER: postgres
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
    configs:
      - { source: temporal, target: /etc/temporal/config/dynamicconfig/docker.yaml }
    ports: [127.0.0.1:7233:7233]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 2s
      retries: 60

  temporal-namespace:
    <<: *temporal-tools
    command: [namespace]
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: [127.0.0.1:8233:8080]
    depends_on:
      temporal: { condition: service_healthy }

configs:
  # The server wants a file of dynamic settings, and its image has none. Luge needs only the defaults.
  temporal: { content: '{}' }

volumes:
  minio:
  shop:
  temporal:
