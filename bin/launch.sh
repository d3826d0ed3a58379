#!/bin/sh
# The first process of every whilly pane: launch.sh PREFIX ID
#
# PREFIX.start holds the environment, the folder and the command, so none of them passes through tmux or shows in
# its command line. The exit code goes to PREFIX.exit, because tmux can lose a pane's exit status.

if [ "$#" -eq 2 ]; then
  # Start again without the tmux server's variables, which are as old as the server.
  exec /usr/bin/env -i WHILLY_TERMINAL="$2" TERM="$TERM" TMUX="$TMUX" TMUX_PANE="$TMUX_PANE" /bin/sh "$0" "$1"
fi

whilly_prefix=$1
. "$whilly_prefix.start"
PATH=$whilly_tools rm -f "$whilly_prefix.start"

whilly_run() {
  {
    {
      trap : INT QUIT
      (cd -P "$whilly_cwd" && exec "$@") >&3 3>&-
      echo "$?"
    } | whilly_witness
  } 3>&1
}

# Notes this group at the program's start and at its end, even if that is a hang-up. By the note's time,
# src/system/processes.ts tells what the program has left behind from a later group with the same number.
whilly_witness() {
  trap '' HUP INT QUIT
  echo $$ 1<>"$whilly_prefix.group"
  read -r whilly_code
  echo $$ 1<>"$whilly_prefix.group"
  # An agent whose terminal has hung up may end by itself, before the signal reaches it. That is no exit of its own.
  [ "$whilly_mode" != terminal ] || [ -t 2 ] || return
  [ -z "$whilly_code" ] || echo "$whilly_code" >"$whilly_prefix.exit"
}

# A controller that fails (70) or is killed is started again, after 1, 2 and 4 seconds.
whilly_restarting() {
  for whilly_delay in 1 2 4 none; do
    (cd -P "$whilly_cwd" && exec "$@")
    case $?:$whilly_delay in
      *:none | 130:*) return ;;
      70:* | 1[23]?:*) PATH=$whilly_tools sleep "$whilly_delay" ;;
      *) return ;;
    esac
    export WHILLY_RESTARTED=1
  done
}

# Ctrl-C in the pane is for the program. This shell stays to record how it ended.
trap : INT QUIT

case $whilly_mode in
  replace) cd -P "$whilly_cwd" && exec "$@" ;;
  signalled)
    echo "The panel starts when you attach."
    tmux wait-for "$WHILLY_TERMINAL" && cd -P "$whilly_cwd" && exec "$@"
    ;;
  restarting) whilly_restarting "$@" ;;
  terminal) whilly_run "$@" ;;
  # Without a terminal of its own, a test runner starts no watch mode and a tool opens no pager or prompt.
  piped) whilly_run "$@" </dev/null 2>&1 | PATH=$whilly_tools cat ;;
esac

# node-pty can lose the last output of a process that exits. So this one stays until its last words have been read.
if [ -n "$whilly_last_words" ]; then
  printf %s "$whilly_last_words"
  kill -STOP $$
fi

# tmux drops what is still on its way through the terminal when this process exits. With the terminal closed instead,
# it reads to the end, and hangs up at once. The sleep runs its course only if a child still holds the terminal.
PATH=$whilly_tools
[ -z "$TMUX_PANE" ] || [ "$whilly_mode" = restarting ] || exec sleep 0.25 </dev/null >/dev/null 2>&1
