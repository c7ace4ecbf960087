# Tsunagi with PostgreSQL. See docs/guides/deploying.md.
name: tsunagi

services:
  tsunagi:
    build: .
    init: true
    restart: unless-stopped
    ports:
      - 127.0.0.1:7860:7860 # for this machine, or a proxy on it
    environment:
      TSUNAGI_DATABASE_URL: postgresql://tsunagi@database/tsunagi
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD in .env}
      # These are passed on from .env, if they are there.
      TSUNAGI_ADMIN_PASSWORD:
      TSUNAGI_ALLOWED_HOSTS:
      TSUNAGI_DEMO:
      TSUNAGI_ROOT_PATH:
      FORWARDED_ALLOW_IPS:
    volumes:
      - data:/data
    logging:
      driver: local # which rotates its files
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tsunagi
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it sets itself up, it answers on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tsunagi]
      interval: 5s
      retries: 20

volumes:
  data:
  database:
