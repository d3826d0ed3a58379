#!/bin/sh
# The first process in a sandbox: inside.sh FOLDER
#
# FOLDER/start holds the environment and the command, so that nothing outside runs with the one or shows it. The
# sandbox has a network of its own. Each port that leads out of it or into it is relayed through a socket in FOLDER,
# whose other end is src/sandbox/gate.ts.

whilly_folder=$1
. "$whilly_folder/start"
PATH=$whilly_tools rm -f "$whilly_folder/start"

# In a session of its own, a relay does not hear the Ctrl-C that is meant for the program.
whilly_relay() {
  PATH=$whilly_tools setsid "$whilly_socat" -t 3600 "$@" </dev/null >/dev/null 2>&1 &
}

whilly_listens() {
  while read -r _ whilly_address _; do
    [ "$whilly_address" = "$1" ] && return
  done </proc/net/tcp
  kill -0 "$2" 2>/dev/null && return 1
  echo "whilly's sandbox could not open a port to the outside." >&2
  exit 126
}

for whilly_port in $whilly_inward; do
  whilly_relay "UNIX-LISTEN:$whilly_folder/in-$whilly_port,fork" "TCP:localhost:$whilly_port"
done
for whilly_port in $whilly_outward; do
  whilly_relay "TCP4-LISTEN:$whilly_port,bind=127.0.0.1,fork,reuseaddr,backlog=512" \
    "UNIX-CONNECT:$whilly_folder/out-$whilly_port,retry=1500,interval=0.02"
  whilly_wanted=$(printf '0100007F:%04X' "$whilly_port")
  until whilly_listens "$whilly_wanted" $!; do :; done
done

# The gate starts beside this. A relay waits for it, and with no relay the program must.
while [ -n "$whilly_awaits_gate" ] && ! [ -e "$whilly_folder/open" ]; do PATH=$whilly_tools sleep 0.02; done

exec "$@"
