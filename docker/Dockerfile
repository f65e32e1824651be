# From the repository's root: docker build -f docker/Dockerfile -t footfall .
FROM python:3.14-slim-trixie AS build
COPY . /source
# chDB asks for data frame libraries that Footfall never uses, and rattler only fetches a missing Redis.
RUN python -m venv --without-pip /opt/footfall \
    && pip --python /opt/footfall/bin/python install --no-cache-dir --constraint /source/requirements.lock /source \
    && pip --python /opt/footfall/bin/python uninstall --yes numpy pandas pyarrow py-rattler

FROM python:3.14-slim-trixie
# tini reaps the embedded servers' processes when the command that started them has gone.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home footfall \
    && install --directory --owner footfall --group footfall --mode 0700 /data
COPY --from=build /opt/footfall /opt/footfall

ENV PATH=/opt/footfall/bin:$PATH FOOTFALL_DATA_DIR=/data
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --start-period=60s \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000, 5); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "--", "footfall"]
CMD ["serve", "--host", "0.0.0.0"]
