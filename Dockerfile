# This has not been built or run. See docs/operating.md.
FROM python:3.14-slim

# An index of PyTorch's CPU builds saves several gigabytes of GPU libraries.
ARG PIP_EXTRA_INDEX_URL
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[replicas]" \
    && useradd --create-home floorwalker \
    && install -d -o floorwalker -m 700 /shop /files /cache

USER floorwalker
# Numba compiles on first use, and keeps the result here.
ENV NUMBA_CACHE_DIR=/cache
VOLUME /shop /cache
EXPOSE 7800
HEALTHCHECK --start-period=5m CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:7800/ready')"]
ENTRYPOINT ["floorwalker"]
CMD ["serve", "/shop", "--host", "0.0.0.0"]
