# The image of the container back end's cells. It also runs `serve` and `worker`, as an ordinary user.
# `sandtutor setup container` builds it. So does `podman build -t sandtutor .` in a clone.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates libseccomp2 python3 python3-venv tzdata \
 && rm -rf /var/lib/apt/lists/* \
 && python3 -m venv /opt/sandtutor \
 && useradd --uid 10001 --user-group --create-home --home-dir /data sandtutor \
 && install -d -m 1777 /sandbox/work

ARG EXTRAS=cluster,science
ARG PACKAGES=
COPY . /opt/source
# The source is a clone, or the wheel that `setup` makes. The course holds hidden tests and solutions, so
# it is closed to `nobody`, who runs the cells.
RUN source="$(ls /opt/source/*.whl 2>/dev/null || echo /opt/source)" \
 && /opt/sandtutor/bin/pip install --no-cache-dir "${source}[${EXTRAS}]" ${PACKAGES} \
 && rm -rf /opt/source /root/.cache \
 && ln -s /opt/sandtutor/lib/python3*/site-packages/sandtutor /opt/sandtutor/package \
 && chgrp sandtutor /opt/sandtutor/package/course \
 && chmod 750 /opt/sandtutor/package/course

USER 10001:10001
WORKDIR /data
ENV PATH=/opt/sandtutor/bin:/usr/bin:/bin SANDTUTOR_HOME=/data
ENTRYPOINT ["sandtutor"]
CMD ["--help"]
