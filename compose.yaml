# This has not been run. docs/operating.md has the commands, for one server and for the `replicas` profile.
x-floorwalker: &floorwalker
  build: .
  init: true
  restart: unless-stopped
  environment:
    PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  shop:
    <<: *floorwalker
    ports: ["127.0.0.1:7800:7800"]
    volumes: ["shop:/shop", "files:/files", "cache:/cache"]

  replica:
    <<: *floorwalker
    profiles: [replicas]
    ports: ["127.0.0.1:7801:7800"]
    volumes: ["replica:/shop", "files:/files", "cache:/cache"]

  database:
    image: postgres:15
    profiles: [replicas]
    restart: unless-stopped
    environment:
      POSTGRES_USER: floorwalker
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "floorwalker"]
      interval: 2s

volumes:
  shop:
  replica:
  files:
  cache:
  database:
