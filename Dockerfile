FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/firsthit \
    && /opt/firsthit/bin/pip install --no-cache-dir '/source[postgres,dask,oidc]'

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home firsthit && install -d -o firsthit -m 700 /data
COPY --from=build /opt/firsthit /opt/firsthit
ENV PATH=/opt/firsthit/bin:$PATH FIRSTHIT_DATA_DIR=/data HF_HOME=/data/models
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
CMD ["firsthit", "serve", "--host", "0.0.0.0"]
