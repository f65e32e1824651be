# Footfall with a Redis and a ClickHouse server, for a proxy on this host. docs/deployment.md has the steps.
name: footfall

x-service: &service
  restart: unless-stopped
  stop_grace_period: 60s
  logging:
    driver: local

services:
  footfall:
    <<: *service
    build:
      context: ..
      dockerfile: docker/Dockerfile
    env_file: .env # also for any other FOOTFALL_* setting
    environment:
      FOOTFALL_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in docker/.env}@redis:6379/0
      FOOTFALL_CLICKHOUSE_URL: http://footfall:${OWNER_PASSWORD:?set it in docker/.env}@clickhouse:8123
      FOOTFALL_ANALYST_URL: http://analyst:${ANALYST_PASSWORD:?set it in docker/.env}@clickhouse:8123
      # Whatever connects to the published port arrives from the gateway of the `front` network.
      FOOTFALL_TRUSTED_PROXIES: ${FOOTFALL_TRUSTED_PROXIES:-172.29.80.1}
    ports:
      - 127.0.0.1:8000:8000
    networks: [front, back]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      redis:
        condition: service_healthy
      clickhouse:
        condition: service_healthy

  redis:
    <<: *service
    image: redis:8
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in docker/.env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --maxmemory
      - ${REDIS_MAXMEMORY:-2gb} # twice FOOTFALL_BUFFER_MB
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in docker/.env}
    volumes:
      - redis:/data
    networks: [back]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 10s
      start_period: 2m

  clickhouse:
    <<: *service
    image: clickhouse/clickhouse-server:26.12
    environment:
      CLICKHOUSE_SKIP_USER_SETUP: "1"
      OWNER_PASSWORD: ${OWNER_PASSWORD:?set it in docker/.env}
      ANALYST_PASSWORD: ${ANALYST_PASSWORD:?set it in docker/.env}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./clickhouse/config.xml:/etc/clickhouse-server/config.d/footfall.xml:ro
      - ./clickhouse/users.xml:/etc/clickhouse-server/users.d/footfall.xml:ro
    networks: [back]
    ulimits:
      nofile: 262144
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--output-document", "/dev/null", "http://127.0.0.1:8123/ping"]
      interval: 10s
      start_period: 2m

networks:
  front:
    ipam:
      config:
        - subnet: 172.29.80.0/28
          gateway: 172.29.80.1
  back:
    internal: true

volumes:
  redis:
  clickhouse:
