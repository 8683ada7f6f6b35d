# Build it from the repository's top folder: docker build -f docs/docker/Dockerfile .
FROM python:3.12-slim

# The sandbox needs libseccomp, and `plugins install git+URL` needs git.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libseccomp2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home motorpool \
    && install --directory --owner motorpool /server /cache

COPY . /source
RUN pip install --no-cache-dir "/source[postgres]" \
    && install /source/docs/docker/start.sh /usr/local/bin/start-server \
    && rm -rf /source

USER motorpool
WORKDIR /server
# The simulation is compiled for the processor that it runs on, at the first start.
ENV MOTORPOOL_CACHE=/cache
VOLUME /server /cache
EXPOSE 8640
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8640/healthz')"]
CMD ["start-server"]
