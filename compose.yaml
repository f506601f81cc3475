# A cluster to try, against the simulated railway and supplier.
#
#   docker compose up --build --detach           three nodes
#   docker compose up --detach --scale node=5    five
#   docker compose ps node                       their ports; each serves the console
#
# The keys and the password below are public. Set your own before the first start of any cluster
# that will hold real passengers.
name: seatwatch

services:
  node:
    build: .
    deploy:
      replicas: 3
    ports:
      - 127.0.0.1:8080-8089:8080
    environment:
      SEATWATCH_AUTH__ADMIN_KEY: ${ADMIN_KEY:-seatwatch-trial-key}
      SEATWATCH_AUTH__PASSENGER_KEY: ${PASSENGER_KEY:-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=}
      SEATWATCH_DATABASE__URL: postgres://seatwatch:${POSTGRES_PASSWORD:-seatwatch}@postgres/seatwatch
      SEATWATCH_CLUSTER__ETCD: http://etcd:2379
      SEATWATCH_CLUSTER__NATS: nats://nats:4222
      SEATWATCH_CLUSTER__REDIS: redis://redis:6379
      SEATWATCH_RAILWAY__URL: http://sim:9000
      SEATWATCH_RAILWAY__CLOSED: "[]"
      SEATWATCH_RAILWAY__GRAB__RATE: "50"
      SEATWATCH_RAILWAY__QUERY__RATE: "20"
      SEATWATCH_SUPPLIERS__0__NAME: east
      SEATWATCH_SUPPLIERS__0__URL: http://sim:9000/supplier
      SEATWATCH_SUPPLIERS__0__TOKEN: sim-token
    depends_on:
      postgres: { condition: service_healthy }
      etcd: { condition: service_started }
      nats: { condition: service_started }
      redis: { condition: service_started }
      sim: { condition: service_started }
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 50s
    restart: unless-stopped

  sim:
    build: .
    command: [sim, --listen, "0.0.0.0:9000"]
    healthcheck:
      disable: true
    restart: unless-stopped

  # Debian's build, which is the one that the tests run.
  etcd:
    build:
      dockerfile_inline: |
        FROM debian:bookworm-slim
        RUN apt-get update && apt-get install -y --no-install-recommends etcd-server
    command:
      - etcd
      - --data-dir=/var/lib/etcd/seatwatch
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-retention=1h
    user: etcd
    volumes:
      - etcd:/var/lib/etcd
    restart: unless-stopped

  nats:
    image: nats:2
    restart: unless-stopped

  redis:
    image: redis:7
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, allkeys-lru]
    restart: unless-stopped

  postgres:
    image: postgres:15
    # A node opens up to 12 connections.
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: seatwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-seatwatch}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, seatwatch]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped

volumes:
  etcd:
  postgres:
