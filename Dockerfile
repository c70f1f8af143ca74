FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --bin fullbook \
    && cp target/release/fullbook /usr/local/bin/

FROM debian:bookworm-slim
# The certificates are for TLS to the servers and to webhooks; curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 fullbook
COPY --from=build /usr/local/bin/fullbook /usr/local/bin/
USER 10001
ENV FULLBOOK_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=15s \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["fullbook"]
CMD ["serve"]
