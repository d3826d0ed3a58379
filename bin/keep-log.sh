# Copies a pane's output to its log, and caps that as src/system/capped-log.ts does. The shell that tmux starts for
# the pipe sources it, with the arguments LOG MAX_BYTES PREFIX, so a quiet terminal costs one dd and nothing more.

log=$1 max=$2 prefix=$3
PATH=/usr/bin:/bin:$PATH
export LC_ALL=C
start=262144 end=$((max / 4)) reads=$((max / 8 / 8192))
gap=0 note=

# dd passes on each read at once, and stops after so many. It reports "WHOLE+PARTIAL records in", and fewer is the end.
while :; do
  if ! report=$(exec dd bs=8192 count="$reads" 2>&1 >>"$log"); then
    # A log that cannot be written must not look like a pane that has gone.
    cat >/dev/null
    break
  fi
  report=${report%% records in*}
  [ "$((${report##*[!0-9+]}))" -lt "$reads" ] && break
  size=$(($(wc -c <"$log")))
  # The program has ended, and tmux still holds some of its output. This asks the controller to wait for it.
  [ -s "$prefix.exit" ] && : >"$prefix.live"
  [ "$size" -gt "$((max - max / 8))" ] || continue
  wider=$((gap + size - start - ${#note} - end))
  next="
[whilly left out $wider bytes here: see max_log_mb]
"
  if { head -c "$start" "$log" && printf %s "$next" && tail -c "$end" "$log"; } >"$log.cut" && mv -f "$log.cut" "$log"; then
    gap=$wider note=$next
  else
    rm -f "$log.cut"
  fi
done

rm -f "$prefix.live"
