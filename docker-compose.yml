# docker compose up --build
# The admin key: docker compose exec api-gateway cat /keys/admin.key
# Further settings go in a file named .env, beside this one.
name: agentdrift

x-image: &image
  image: agentdrift:local
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-configured: &configured
  <<: *image
  init: true
  env_file: [{ path: .env, required: false }]
  environment:
    DATABASE_URL_FILE: /passwords/database.url
    REDIS_URL_FILE: /passwords/redis.url
    KAFKA_BROKERS: kafka:9092
    AGENTDRIFT_ADMIN_KEY_FILE: /keys/admin.key
    AGENTDRIFT_ENCRYPTION_KEYS_FILE: /keys/encryption.keys
    AGENTDRIFT_PORT: 8000
    AGENTDRIFT_INGEST_URL: http://ingest:8000
    AGENTDRIFT_PUBLIC_URL: ${AGENTDRIFT_PUBLIC_URL:-http://localhost:${AGENTDRIFT_PORT:-8000}}
  volumes: ['keys:/keys:ro', 'passwords:/passwords:ro']

x-service: &service
  <<: *configured
  restart: unless-stopped
  stop_grace_period: 25s
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }
  healthcheck:
    test:
      - CMD
      - node
      - -e
      - "fetch('http://127.0.0.1:9464/health/ready').then(({ ok }) => process.exit(ok ? 0 : 1))"
    interval: 15s
    timeout: 10s
    start_period: 60s

services:
  # Writes each secret once. Postgres and Redis are never given the volume with the encryption keys.
  secrets:
    <<: *image
    build: .
    user: root
    network_mode: none
    volumes: ['keys:/keys', 'passwords:/passwords']
    entrypoint: [sh, -ec]
    command:
      - |
        for file in /keys/admin.key /keys/encryption.keys /passwords/postgres /passwords/redis; do
          [ -s $$file ] || { node -p "crypto.randomBytes(32).toString('hex')" > $$file.new; mv $$file.new $$file; }
        done
        echo "postgres://agentdrift:$$(cat /passwords/postgres)@postgres:5432/agentdrift" > /passwords/database.url
        echo "redis://:$$(cat /passwords/redis)@redis:6379" > /passwords/redis.url
        sync

  postgres:
    image: postgres:17
    command: [-c, max_connections=300, -c, shared_buffers=512MB, -c, max_wal_size=4GB, -c, jit=off]
    environment:
      POSTGRES_USER: agentdrift
      POSTGRES_PASSWORD_FILE: /passwords/postgres
    volumes: ['postgres:/var/lib/postgresql/data', 'passwords:/passwords:ro']
    shm_size: 256mb
    restart: unless-stopped
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, agentdrift]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:8-alpine
    command: [sh, -c, 'exec docker-entrypoint.sh redis-server --requirepass "$$(cat /passwords/redis)"']
    volumes: ['redis:/data', 'passwords:/passwords:ro']
    restart: unless-stopped
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /passwords/redis)" redis-cli ping | grep -q PONG']
      interval: 5s

  kafka:
    image: apache/kafka:4.2.1
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: 1
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 4
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # With no second replica, only the disk keeps an acknowledged trace through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes: ['kafka:/var/lib/kafka/data']
    restart: unless-stopped
    healthcheck:
      test: [CMD, bash, -c, 'echo > /dev/tcp/127.0.0.1/9092']
      interval: 5s
      start_period: 90s

  migrate:
    <<: *configured
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
      kafka: { condition: service_healthy }

  ingest:
    <<: *service
    command: [service, ingest]

  fingerprinter:
    <<: *service
    command: [service, fingerprinter]

  detector:
    <<: *service
    command: [service, detector]

  alerter:
    <<: *service
    command: [service, alerter]

  replay:
    <<: *service
    command: [service, replay]

  api-gateway:
    <<: *service
    command: [service, api-gateway]
    ports: ['127.0.0.1:${AGENTDRIFT_PORT:-8000}:8000']

volumes:
  keys:
  passwords:
  postgres:
  redis:
  kafka:
