# UNTRIED: written from the commands in docs/deployment.md, with no container engine at hand.
# Put SECRET_KEY, POSTGRES_PASSWORD and a provider's key in .env, then: docker compose up

x-app: &app
  build:
    context: .
    dockerfile_inline: |
      FROM python:3.13-slim
      WORKDIR /srv/site
      COPY . .
      RUN pip install --no-cache-dir -c constraints.txt '.[postgres]'
  env_file: .env
  environment:
    DATABASE_URL: postgres://copilot:${POSTGRES_PASSWORD:?}@postgres/copilot
    REDIS_URL: redis://redis:6379/0
    DB_STATEMENT_TIMEOUT_MS: 60000
    DB_IDLE_TX_TIMEOUT_MS: 60000
  volumes: ["var:/srv/site/var"]
  depends_on:
    prepare: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  prepare:
    <<: *app
    command: sh -c "python manage.py migrate && python manage.py collectstatic --noinput"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: daphne -b 0.0.0.0 -p 8000 config.asgi:application
    deploy: {replicas: 2}

  worker:
    <<: *app
    command: celery --app config worker --beat

  nginx:
    image: nginx:stable
    ports: ["127.0.0.1:8000:80"]
    volumes: ["var:/srv/site/var:ro"]
    configs: [{source: nginx, target: /etc/nginx/conf.d/default.conf}]
    depends_on: [web]

  postgres:
    image: postgres:17
    environment: {POSTGRES_USER: copilot, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}"}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: {test: pg_isready -U copilot, interval: 2s, retries: 30}

  redis:
    image: redis:7
    command: redis-server --save ""

configs:
  nginx:
    content: |
      map $$http_upgrade $$connection_upgrade { default upgrade; "" close; }
      server {
          listen 80;
          client_max_body_size 64m;
          location /static/ { root /srv/site/var; }
          location / {
              proxy_pass http://web:8000;
              proxy_http_version 1.1;
              proxy_set_header Host $$http_host;
              proxy_set_header Upgrade $$http_upgrade;
              proxy_set_header Connection $$connection_upgrade;
              proxy_read_timeout 120s;
          }
      }

volumes:
  postgres:
  var:
