#!/bin/sh
# Removes the files that were installed, and no others. A folder goes only if that leaves it empty.
set -eu
{% include "common.sh" %}

runtime=$(cd "$(dirname "$0")" && pwd -P)
folder=${runtime%/{{ runtime }}}
{% if macos %}
running=$(ps -axo comm=)
{% else %}
running=$(readlink /proc/[0-9]*/exe || true)
{% endif %}
case $running in
    *"$runtime/bin/python"*{% if macos %} | *"$folder/Contents/MacOS/python"*{% endif %})
        refuse "RSRN Lab is running, perhaps with a participant. Close it, and try again." ;;
esac

for link in "$command"{% if not macos %} "$menu_entry" "$file_type" "$icon"{% endif %}; do
    case $(readlink "$link" || true) in "$runtime"/*) rm "$link" ;; esac
done
{% if macos %}
if [ ! -e "$command" ] && grep -qsxF "$path_line" "$HOME/.zprofile"; then
    other_lines=$(grep -vxF "$path_line" "$HOME/.zprofile" || true)
    printf '%s\n' "$other_lines" >"$HOME/.zprofile"
fi
{% else %}
tell_the_desktop
{% endif %}

cd "$folder"
exec 3<"$runtime/installed-folders" # opened first, since it is among the files
xargs -0 rm -f <"$runtime/installed-files"
xargs -0 rmdir <&3 2>/dev/null || true
cd /
if rmdir "$folder" 2>/dev/null; then
    echo "RSRN Lab has been removed."
else
    echo "RSRN Lab has been removed. Your own files are still in $folder."
fi
