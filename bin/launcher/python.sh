# Sourced with $root set. Sets $python to an interpreter, or to nothing, and $data to retro's data folder.
# Once a Python is known this starts no process: a version manager's shim alone costs more than a whole hook.

if [ -n "${RETRO_HOME:-}" ]; then
  case $RETRO_HOME in "~"/*) data=$HOME/${RETRO_HOME#??} ;; *) data=$RETRO_HOME ;; esac
elif [ "${OS:-}" = Windows_NT ]; then
  data=${LOCALAPPDATA:-$HOME/AppData/Local}/retro
elif [ -d /System/Library/CoreServices ]; then
  data="$HOME/Library/Application Support/retro"
else
  case ${XDG_DATA_HOME:-} in /*) data=$XDG_DATA_HOME/retro ;; *) data=$HOME/.local/share/retro ;; esac
fi

recorded() { # FILE PREFIX
  [ -f "$1" ] && IFS= read -r python <"$1" && python=$2$python && [ -f "$python" ] && [ -x "$python" ]
}

searched() {
  for minor in 11 9; do # the hooks make do with 3.9
    for name in python3 python python3.14 python3.13 python3.12 python3.11 py; do
      # Asking each one skips those that are too old, and the stand-ins that only open an app store.
      # The path is written as bytes: as text, Windows would put it in a code page that this shell does not read.
      ask="import os, sys; sys.version_info >= (3, $minor) and os.write(1, os.fsencode(sys.executable))"
      python=$("$name" -I -S -c "$ask" 2>/dev/null </dev/null) && [ -n "$python" ] && return 0
    done
  done
  python=
  return 1
}

if [ -n "${RETRO_PYTHON:-}" ]; then
  python=$RETRO_PYTHON
elif ! recorded "$root/.environments/run" "$root/.environments/" && ! recorded "$data/python" "" && searched; then
  case ${RETRO_DISABLE:-0} in
    0 | false | no)
      (umask 077 && mkdir -p "$data" && printf '%s\n' "$python" >"$data/python.$$" &&
        mv -f "$data/python.$$" "$data/python") 2>/dev/null || :
      ;;
  esac
fi
