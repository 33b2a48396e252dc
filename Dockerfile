FROM python:3.13-slim

ENV FIRSTFAULT_HOME=/data PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1

COPY requirements.txt /source/
RUN pip install --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source \
    && useradd --uid 10001 --create-home firstfault \
    && install --directory --owner firstfault --mode 700 /data

USER 10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["firstfault"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
