FROM python:3.12-slim-bookworm

# git and git-lfs fetch tasks. The client makes backups, and must be no older than the PostgreSQL server.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git git-lfs postgresql-client \
    && rm -rf /var/lib/apt/lists/*

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt "/source[parquet]" \
    && useradd --create-home hbench \
    && install -d -o hbench /data

USER hbench
ENV HBENCH_DATA_DIR=/data HBENCH_LOG_FORMAT=json
VOLUME /data
EXPOSE 8000
CMD ["hbench-site", "serve", "--host", "0.0.0.0"]
