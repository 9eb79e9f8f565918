# A whole installation on one machine. docs/deploying.md says how to start it.
name: fonds

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${STORE_USER:?Set STORE_USER in infra/.env}
  AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD:?Set STORE_PASSWORD in infra/.env}

x-environment: &environment
  <<: *keys
  AWS_ENDPOINT_URL: http://store:8333
  AWS_ALLOW_HTTP: "true"
  AWS_REGION: us-east-1
  FONDS_LAKE: s3://fonds/lake
  TZ: ${TZ:-UTC}

x-fonds: &fonds
  image: fonds
  pull_policy: never
  init: true
  restart: unless-stopped
  environment: *environment
  volumes: ["tls:/etc/fonds/tls:ro"]
  depends_on:
    setup: {condition: service_completed_successfully}

x-worker: &worker
  <<: *fonds
  command: dask worker tls://scheduler:8786 --nthreads 1 --nworkers ${WORKERS:-2} --no-dashboard --dashboard-address 127.0.0.1:0

services:
  store:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    environment: *keys
    # Only the S3 gateway checks keys, so the other servers stay on the container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none -master.telemetry=false
      -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0
    volumes: ["store:/data"]
    healthcheck:
      test: wget --quiet --spider http://127.0.0.1:8333/healthz
      interval: 5s
      retries: 24

  setup:
    image: fonds
    build: {context: .., dockerfile: infra/Dockerfile, target: cpu}
    environment: *environment
    command:
      - sh
      - -c
      - >-
        fonds-certificate /etc/fonds/tls/dask.pem &&
        python -c "import s3fs; s3fs.S3FileSystem().makedirs('fonds', exist_ok=True)"
    volumes: ["tls:/etc/fonds/tls"]
    depends_on:
      store: {condition: service_healthy}

  scheduler:
    <<: *fonds
    environment: {}
    command: dask scheduler --host 0.0.0.0 --port 8786 --protocol tls --no-dashboard --dashboard-address 127.0.0.1:0

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: fonds-gpu
    build: {context: .., dockerfile: infra/Dockerfile, target: gpu}
    pull_policy: build
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  runs:
    <<: *fonds
    command: fonds schedule --scheduler tls://scheduler:8786
    stop_grace_period: 1m
    volumes:
      - tls:/etc/fonds/tls:ro
      - ./fonds.toml:/srv/fonds/fonds.toml:ro
      - ${SOURCES:?Set SOURCES in infra/.env to the folder of your scans and inventories}:/srv/sources:ro

  dashboard:
    <<: *fonds
    command: fonds dashboard --host 0.0.0.0 --port 8501 --no-browser
    volumes: []  # what faces visitors has no key to the cluster
    ports: ["127.0.0.1:8501:8501"]

volumes:
  store:
  tls:
