#!/bin/sh
# Runs the real agent programs against a scripted model: Linux only. Arguments go to Vitest.
# The programs are large, so they go into .cache/agents and are no dependency of the project.
set -eu
cd "$(dirname "$0")/../.."
cache=$PWD/.cache/agents
packages='openclaw@2026.9.6 @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0 opencode-ai@1.19.5'
PATH=$cache/node_modules/.bin:$PATH:/usr/sbin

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
  node node_modules/vitest/vitest.mjs run --config tests/agents/vitest.config.ts "$@"
