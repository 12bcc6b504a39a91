# Put POSTGRES_PASSWORD and any other settings in a file called .env. See docs/operating.md.
x-site: &site
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://hbench@postgres/hbench
    # Not in the URL, where a password with / ? # or % in it would have to be encoded.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    CELERY_BROKER_URL: redis://redis:6379/0
  volumes:
    - data:/data
  depends_on:
    web: {condition: service_healthy}

services:
  web:
    <<: *site
    ports:
      - 127.0.0.1:8000:8000
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 60s
  worker:
    <<: *site
    command: celery -A hbench_site worker --concurrency 2
  beat:
    <<: *site
    command: celery -A hbench_site beat
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: hbench
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hbench]
      interval: 5s
  redis:
    image: redis:7
    restart: unless-stopped
    # The database knows what is queued, so Redis keeps nothing.
    command: [redis-server, --save, ""]

volumes:
  data:
  postgres:
