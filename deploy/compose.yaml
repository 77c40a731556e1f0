# Two replicas behind nginx, at http://127.0.0.1:8080/mcp:
#   export SANDBOX_TOKEN=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build
name: jsandbox

services:
  jsandbox:
    build: ..
    command: [serve, --listen, ":8080", --peers, "jsandbox:8080"]
    environment:
      SANDBOX_TOKEN: ${SANDBOX_TOKEN:?set SANDBOX_TOKEN to a long random secret}
    deploy:
      replicas: 2
      resources:
        limits: {memory: 2g}
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    volumes:
      - cache:/home/jsandbox/cache
      # For the Docker backend, add these two lines. The socket gives the server control of the host.
      # - /var/run/docker.sock:/var/run/docker.sock
    # group_add: ["${DOCKER_GID:?set DOCKER_GID to the group of the socket}"]
    stop_grace_period: 45s
    restart: unless-stopped

  proxy:
    image: nginx:stable-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on:
      # nginx looks the replicas up only when it starts.
      jsandbox: {condition: service_started, restart: true}
    restart: unless-stopped

volumes:
  cache:
