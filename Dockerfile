# The `paddock` command and Node, as a user who is not root. docs/deploy.md says how to extend it.
ARG NODE_IMAGE=node:24-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && npm run build

# Not distroless: cleaning commands and their watchdog need a shell.
FROM ${NODE_IMAGE}
WORKDIR /app
# The bundle holds every package but libsql, which is native.
COPY --from=build /src/node_modules/libsql node_modules/libsql
COPY --from=build /src/node_modules/@libsql node_modules/@libsql
COPY --from=build /src/node_modules/@neon-rs/load node_modules/@neon-rs/load
COPY --from=build /src/node_modules/detect-libc node_modules/detect-libc
COPY --from=build /src/package.json /src/LICENSE ./
COPY --from=build /src/cli/bin cli/bin
COPY --from=build /src/dist/cli dist/cli
RUN ln -s /app/cli/bin/paddock.js /usr/local/bin/paddock \
  && install -d -o 1000 -g 1000 /var/lib/paddock

ENV PADDOCK_DATA_DIR=/var/lib/paddock
# A number, so that a kubelet can tell that it is not root.
USER 1000:1000
EXPOSE 7400 7401 7402 7403 7409 7410
ENTRYPOINT ["node", "/app/cli/bin/paddock.js"]
CMD ["--help"]
