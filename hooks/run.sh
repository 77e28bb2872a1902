# Runs every hook. Exit status 2 would block the user's prompt or call, so hooks.json turns any failure into 0.
root=${0%/*}/..
. "$root/bin/launcher/python.sh"

if [ -n "$python" ]; then
  exec "$python" -I -S "$root/hooks/entry.py"
fi

# With no Python at all, say so at one session's start and never again.
[ -e "$data/no-python" ] && exit 0
case $(cat) in
  *'"SessionStart"'*)
    (umask 077 && mkdir -p "$data" && : >"$data/no-python") 2>/dev/null &&
      echo '{"systemMessage": "retro: no Python 3.9 or later is on PATH, so the plugin is idle. Install Python 3.11 or later."}'
    ;;
esac
exit 0
