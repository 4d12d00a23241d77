# The same files as in `make image`, for those who have a container engine and no Debian 12.
FROM debian:12 AS build
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates
COPY scripts/deps /agentmon/scripts/
RUN /agentmon/scripts/deps --build
COPY . /agentmon
RUN cd /agentmon && make -j"$(nproc)" && scripts/image-files build /system /programs

FROM scratch
COPY --from=build /system /
COPY --from=build /programs /
ENV PATH=/usr/bin
ENTRYPOINT ["/usr/bin/agentmon"]
