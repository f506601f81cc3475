# The runtime's glibc must be at least as new as the builder's.
ARG BUILDER_IMAGE=rust:1.95-slim-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILDER_IMAGE} AS builder
WORKDIR /src
COPY . .
RUN cargo build --release --locked \
    && install -D --strip "${CARGO_TARGET_DIR:-target}/release/seatwatch" /out/seatwatch

FROM ${RUNTIME_IMAGE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/seatwatch seatwatch \
    && install -d -o seatwatch -g seatwatch -m 700 /var/lib/seatwatch
COPY LICENSE NOTICE /usr/share/doc/seatwatch/
COPY --from=builder /out/seatwatch /usr/local/bin/seatwatch

USER 10001:10001
WORKDIR /var/lib/seatwatch
VOLUME /var/lib/seatwatch
ENV SEATWATCH_NODE__LISTEN=0.0.0.0:8080
EXPOSE 8080
# Not /readyz: restarting a node does not mend its database.
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${SEATWATCH_NODE__LISTEN##*:}/healthz"
# A node in a cluster hands its shards over first. Allow it 50 s.
STOPSIGNAL SIGTERM
ENTRYPOINT ["seatwatch"]
CMD ["serve"]
