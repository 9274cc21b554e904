ARG NODE_IMAGE=node:26-bookworm

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/rouse
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM ${NODE_IMAGE}
# What the repository needs, such as git-lfs.
ARG DEBIAN_PACKAGES
RUN [ -z "$DEBIAN_PACKAGES" ] || { apt-get update && apt-get install -y --no-install-recommends $DEBIAN_PACKAGES && rm -rf /var/lib/apt/lists/*; }
# The agent programs that the map names, such as @anthropic-ai/claude-code.
ARG AGENT_PACKAGES
RUN [ -z "$AGENT_PACKAGES" ] || npm install --global --no-audit --no-fund $AGENT_PACKAGES
WORKDIR /opt/rouse
COPY --from=build /opt/rouse/node_modules node_modules
COPY --from=build /opt/rouse/package.json ./
COPY --from=build /opt/rouse/agents agents
COPY --from=build /opt/rouse/dist dist

# A new volume takes the mode of the folder that it covers. These are open, so that the containers
# can run as whichever user owns the project; what Rouse makes inside them is private.
RUN for name in rouse hwlab-agent-mgr hwlab-agent-worker; do ln -s "/opt/rouse/dist/$name.cjs" "/usr/local/bin/$name"; done \
  && install -d -m 1777 /state /project /work /home/rouse

# A container may not make the namespaces that a sandbox needs, so it is the boundary itself.
ENV ROUSE_BOUNDARY=container \
  HOME=/home/rouse \
  USER=operator \
  ROUSE_STATE_DIR=/state/rouse \
  ROUSE_AGENT_MAP=/project/agents/agent-map.json \
  ROUSE_WORK_DIR=/work \
  ROUSE_HEALTH_FILE=/tmp/rouse-healthy \
  ROUSE_HOST=0.0.0.0
USER 1000:1000
WORKDIR /project
ENTRYPOINT ["rouse"]
CMD ["--help"]
