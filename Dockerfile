# See docs/guides/deploying.md. The arguments of `docker run` are those of `tsunagi`.
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /app

# The libraries first, so that a change to the source doesn't install them again.
# PyPI's torch would bring 3 GB of CUDA.
COPY requirements.txt requirements-dev.txt ./
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu "$(grep ^torch== requirements.txt)" \
    && pip install -r requirements.txt "$(grep ^psycopg requirements-dev.txt)"

COPY . .
# Hugging Face Spaces runs every image as user 1000.
RUN pip install --no-deps --editable . \
    && python -m compileall -q . \
    && useradd --create-home --uid 1000 tsunagi \
    && install --directory --owner tsunagi /data

USER 1000
WORKDIR /home/tsunagi
ENV TSUNAGI_HOME=/data/tsunagi HF_HOME=/data/huggingface TSUNAGI_HOST=0.0.0.0 TSUNAGI_PORT=7860
VOLUME /data
EXPOSE 7860

HEALTHCHECK --start-period=2m CMD ["python", "-c", \
    "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['TSUNAGI_PORT']); c.request('GET', '/health'); exit(c.getresponse().status != 200)"]
# As process 1, Python would ignore SIGTERM.
STOPSIGNAL SIGINT
ENTRYPOINT ["tsunagi"]
