# docker build --file infra/Dockerfile --tag fonds .
# docker build --file infra/Dockerfile --tag fonds-gpu --target gpu .
FROM python:3.11-slim-bookworm AS base

# Tesseract's languages, as Debian names their packages.
ARG LANGUAGES="tesseract-ocr-eng"
# hadolint ignore=DL3008,SC2086
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openssl tesseract-ocr $LANGUAGES \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 fonds \
    && install --directory --owner fonds /etc/fonds/tls /opt/models /srv/fonds

# An index with PyTorch's CPU build saves several gigabytes.
ARG PIP_EXTRA_INDEX_URL
RUN --mount=type=bind,target=/source,readwrite \
    pip install --no-cache-dir --constraint /source/constraints.txt /source
COPY infra/dask.yaml /etc/dask/dask.yaml
COPY --chmod=755 infra/certificate.sh /usr/local/bin/fonds-certificate

USER 1000
WORKDIR /srv/fonds
ENV FONDS_ENCODER=/opt/models/encoder NUMBA_CACHE_DIR=/home/fonds/numba PYTHONUNBUFFERED=1
RUN hf download sentence-transformers/all-MiniLM-L6-v2 config.json model.safetensors tokenizer.json \
        tokenizer_config.json --local-dir /opt/models/encoder \
    && python -m fonds.precompile
CMD ["fonds", "schedule"]

FROM base AS gpu
# faiss-gpu and faiss-cpu install the same module, so one has to go.
USER 0
# hadolint ignore=DL3013
RUN pip uninstall --yes faiss-cpu && pip install --no-cache-dir faiss-gpu
USER 1000

FROM base AS cpu
