# docker build -t jsandbox .
ARG BUILDER=golang:1.26
FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /image/jsandbox ./cmd/jsandbox \
 && mkdir -p /image/etc/ssl/certs /image/licenses /image/home/jsandbox/cache /image/files /image/tmp \
 && cp /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ \
 && cp LICENSE /image/licenses/ \
 && bash deploy/notices >/image/licenses/THIRD_PARTY_NOTICES.txt \
 && echo 'jsandbox:x:65532:65532::/home/jsandbox:' >/image/etc/passwd \
 && chown -R 65532:65532 /image/home/jsandbox /image/files \
 && chmod 1777 /image/tmp

# No shell and no Node: the engine is in the binary.
FROM scratch
COPY --from=build /image/ /
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV HOME=/home/jsandbox SANDBOX_CACHE_DIR=/home/jsandbox/cache
EXPOSE 8080
ENTRYPOINT ["/jsandbox"]
