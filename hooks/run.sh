# Runs every hook. Exit status 2 would block the user's prompt or call, so hooks.json turns any failure into 0.
root=${0%/*}/..
. "$root/bin/launcher/python.sh"

if command -v "$python" >/dev/null 2>&1; then
  exec "$python" -I -S "$root/hooks/entry.py"
fi

# With no Python, say so once in each session if there are guards, and otherwise at one session's start and never again.
given=$(printf '%.4000s' "$(cat)")
set -- "$data"/guards/*.json
if [ -e "$1" ]; then
  case $given in *'"PreCompact"'* | *'"SessionEnd"'*) exit 0 ;; esac
  session=${given#*\"session_id\"} && session=${session#*\"} && session=${session%%\"*}
  case $session in *[!A-Za-z0-9_-]*) session= ;; esac
  idle="your guards are not being enforced"
else
  case $given in *'"SessionStart"'*) ;; *) exit 0 ;; esac
  session= idle="the plugin is idle"
fi
mark=$data/hooks/days/no-python-$session
[ -e "$mark" ] && exit 0
(umask 077 && mkdir -p "${mark%/*}" && : >"$mark") 2>/dev/null
echo "{\"systemMessage\": \"retro: $idle: no Python 3.9 or later is on PATH. Install Python 3.11 or later.\"}"
