# From the project's root: docker build -f deploy/Dockerfile -t REGISTRY/isoshift:0.2.0 .
FROM python:3.11-slim AS build
COPY pyproject.toml README.md LICENSE /source/
COPY pipeline /source/pipeline
COPY cluster /source/cluster
COPY schemas /source/schemas
COPY deploy/install.sh /source/
RUN /source/install.sh /source /opt/isoshift

FROM python:3.11-slim
# LightGBM links to OpenMP, and workers map reads to assemblies with minimap2.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 minimap2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /tmp --no-create-home isoshift
COPY --from=build /opt/isoshift /opt/isoshift
# Only /tmp is writable in a pod.
ENV PATH=/opt/isoshift/bin:$PATH HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
WORKDIR /tmp
USER 10001
CMD ["isoshift", "--help"]
