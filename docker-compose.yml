# Fullbook and its three servers on one machine. There are no built-in secrets; make them once:
#
#   for name in POSTGRES_PASSWORD REDIS_PASSWORD RABBITMQ_PASSWORD FULLBOOK_TOKEN_SECRET; do
#     echo "$name=$(openssl rand -hex 32)"
#   done > .env
#   docker compose up --build --wait
name: fullbook

x-fullbook: &fullbook
  build: .
  # Any setting of docs/settings.md can go in .env. Those below take precedence.
  env_file: [{ path: .env, required: false }]
  environment:
    # The port on the host is FULLBOOK_PORT.
    FULLBOOK_LISTEN: 0.0.0.0:8080
    DATABASE_URL: postgres://fullbook:${POSTGRES_PASSWORD:?see the top of docker-compose.yml}@postgres/fullbook
    REDIS_URL: redis://:${REDIS_PASSWORD:?see the top of docker-compose.yml}@redis
    AMQP_URL: amqp://fullbook:${RABBITMQ_PASSWORD:?see the top of docker-compose.yml}@rabbitmq/%2f
    FULLBOOK_TOKEN_SECRET: ${FULLBOOK_TOKEN_SECRET:?see the top of docker-compose.yml}

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 60s

services:
  fullbook:
    <<: *fullbook
    command: [serve]
    restart: unless-stopped
    stop_grace_period: 40s
    ports: ["127.0.0.1:${FULLBOOK_PORT:-8080}:8080"]
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
      rabbitmq: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]

  migrate:
    <<: *fullbook
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck: { disable: true }

  postgres:
    image: postgres:18
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=8GB]
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: fullbook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      # Over TCP: the image's first, temporary server listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fullbook]

  redis:
    image: redis:8
    command: [redis-server, --maxmemory-policy, noeviction, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  rabbitmq:
    image: rabbitmq:4.2
    # The data folder is named after the host.
    hostname: rabbitmq
    restart: unless-stopped
    environment:
      RABBITMQ_DEFAULT_USER: fullbook
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      <<: *health
      # rabbitmq-diagnostics would boot an Erlang machine for every check.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]

volumes:
  postgres:
  redis:
  rabbitmq:
