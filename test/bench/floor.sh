#!/bin/bash
# The git and tmux work of a run, and nothing else: floor.sh TASKS AT_ONCE
# Each task gets a new worktree and a tmux window, runs the agent, is merged in its turn, and is removed.
set -eu

if [ "$1" = task ]; then
  id=T-$2 tree=$OUT/trees/T-$2
  lock() { until mkdir "$OUT/$1.lock" 2>/dev/null; do sleep 0.002; done; }
  lock worktree
  git worktree add -q -b "$id" "$tree" landed
  rmdir "$OUT/worktree.lock"
  tmux new-window -d -t floor: -c "$tree" -e WHILLY_TASK_ID="$id" -e WHILLY_RESULT_FILE="$OUT/$id.json" \
    /bin/sh -c "$OUT/agent; tmux wait-for -S $id" \; wait-for "$id"
  lock merge
  git update-ref refs/heads/landed "$(git commit-tree -p landed -m "$id" "$(git merge-tree --write-tree landed "$id")")"
  rmdir "$OUT/merge.lock"
  lock worktree
  git worktree remove "$tree"
  git branch -q -D "$id"
  rmdir "$OUT/worktree.lock"
  exit
fi

git branch landed
tmux -f /dev/null new-session -d -s floor sleep 600
seq 0 $(($1 - 1)) | xargs -P "$2" -n 1 bash "$0" task
tmux kill-session -t floor
[ "$(git rev-list --count main..landed)" = "$1" ]
