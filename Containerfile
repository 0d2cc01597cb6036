# docker build -f Containerfile -t YOUR-REGISTRY/loadline:0.1.0 .
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin loadline

# glibc, libgcc and the public certificate authorities, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/loadline /usr/local/bin/loadline
COPY LICENSE /usr/share/doc/loadline/LICENSE
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/loadline"]
