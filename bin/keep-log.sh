# Starts the keeper of a terminal's log, src/hosts/log-keeper.ts. The shell that gets the terminal's output sources
# this, with the arguments PREFIX PATH COMMAND...

prefix=$1 PATH=$2
shift 2
echo $$ >"$prefix.live"

# The order holds the secrets to blank. It is opened and deleted at once, long before Node is up to read it. Node's
# options here are the tmux server's, and as old as that.
{ rm -f "$prefix.order" && NODE_OPTIONS= "$@"; } 3<"$prefix.order" ||
  # A log that cannot be written must not end the program.
  { rm -f "$prefix.live" && cat >/dev/null; }
