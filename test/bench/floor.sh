#!/bin/bash
# The git and tmux work of a run, and nothing else: floor.sh TASKS AT_ONCE
# Each task gets a new worktree and a tmux window, runs the agent, is merged in its turn, and is removed.
set -eu

# Slots and locks are lines in pipes, so waiting for one starts no process.
mkfifo "$OUT"/{slots,worktrees,merges}
exec 3<>"$OUT/slots" 4<>"$OUT/worktrees" 5<>"$OUT/merges"
for ((n = 0; n < $2; n++)); do echo >&3; done
echo >&4
echo >&5

task() {
  tree=$OUT/trees/$1
  read -ru 4
  git worktree add -q --no-checkout -b "$1" "$tree" landed
  echo >&4
  git -C "$tree" reset -q --hard
  tmux new-window -d -t floor: -c "$tree" -e WHILLY_TASK_ID="$1" -e WHILLY_RESULT_FILE="$OUT/$1.json" \
    /bin/sh -c "$OUT/agent; tmux wait-for -S $1" \; wait-for "$1"
  read -ru 5
  git update-ref refs/heads/landed "$(git commit-tree -p landed -m "$1" "$(git merge-tree --write-tree landed "$1")")"
  echo >&5
  read -ru 4
  git worktree remove "$tree"
  echo >&4
  echo >&3
}

git branch landed
tmux -f /dev/null new-session -d -s floor sleep 600 3>&- 4>&- 5>&-
for ((n = 0; n < $1; n++)); do
  read -ru 3
  task "T-$n" &
done
wait
tmux kill-session -t floor
[ "$(git rev-list --count main..landed)" = "$1" ]
