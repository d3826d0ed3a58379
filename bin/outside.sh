#!/bin/sh
# Starts a sandbox with its gate beside it: outside.sh FOLDER TOOLS NODE GATE ORDER PROGRAM ARGUMENT...

folder=$1 tools=$2
"$3" "$4" "$5" </dev/null >/dev/null 2>&1 &
gate=$!
shift 5

# These reach the program too, which is left to end in its own time.
trap : INT QUIT TERM HUP

# What starts a sandbox can be seen from inside it, so it gets no secret. A container's engine needs the last four.
PATH=$tools env -i PATH="$PATH" HOME="$HOME" TERM="${TERM-dumb}" WHILLY_TERMINAL="${WHILLY_TERMINAL-}" \
  ${WHILLY_COPY+WHILLY_COPY="$WHILLY_COPY"} ${XDG_RUNTIME_DIR+XDG_RUNTIME_DIR="$XDG_RUNTIME_DIR"} \
  ${DOCKER_HOST+DOCKER_HOST="$DOCKER_HOST"} ${DOCKER_CONTEXT+DOCKER_CONTEXT="$DOCKER_CONTEXT"} \
  ${CONTAINER_HOST+CONTAINER_HOST="$CONTAINER_HOST"} "$@"
code=$?

kill -KILL "$gate" 2>/dev/null
PATH=$tools rm -rf "$folder"
exit "$code"
