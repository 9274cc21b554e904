#!/bin/sh
# Runs the real agent programs against a scripted model: Linux only. Arguments go to Vitest.
# The programs are large, so they go into .cache/agents and are no dependency of the project.
set -eu
cd "$(dirname "$0")/../.."
cache=$PWD/.cache/agents
packages='openclaw@2026.9.6 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5'
node=$(command -v node)
PATH=$cache/node_modules/.bin:$cache/node/bin:$PATH:/usr/sbin

if ! node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(+!(a === 24 ? b >= 16 : a * 100 + b > 2600))'; then
  command -v micromamba >/dev/null || {
    echo 'OpenClaw needs Node 24.16 or 26.1 and up. Use such a Node, or install micromamba to have one fetched.' >&2
    exit 1
  }
  micromamba create -q -y -p "$cache/node" -c conda-forge 'nodejs>=24.16,<25'
  hash -r
fi

if [ "$(cat "$cache/installed" 2>/dev/null)" != "$packages" ]; then
  mkdir -p "$cache"
  npm install --prefix "$cache" --ignore-scripts --no-audit --no-fund --save-exact $packages
  # These only link the program for this platform, which npm has just installed.
  node "$cache/node_modules/@anthropic-ai/claude-code/install.cjs"
  node "$cache/node_modules/opencode-ai/postinstall.mjs"
  echo "$packages" >"$cache/installed"
fi

# With an empty environment and only loopback, no program can find a login or reach a real model.
exec env -i PATH="$PATH" unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
  "$node" node_modules/vitest/vitest.mjs run --config tests/agents/vitest.config.ts "$@"
