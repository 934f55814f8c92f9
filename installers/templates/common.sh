# A double-click leaves no terminal to read, so the desktop is told as well.
say() {
    echo "$1"
    [ -t 2 ] || notify-send "RSRN Lab" "$1" 2>/dev/null || true
}

refuse() {
    trap - EXIT
    say "$1" >&2
    exit 2
}

command=$HOME/.local/bin/rsrn
{% if macos %}
path_line='export PATH="$PATH:$HOME/.local/bin" # for the rsrn command of RSRN Lab'
{% else %}
data=${XDG_DATA_HOME:-$HOME/.local/share}
menu_entry=$data/applications/rsrn-lab.desktop
file_type=$data/mime/packages/rsrn-lab.xml
icon=$data/icons/hicolor/scalable/apps/rsrn-lab.svg

tell_the_desktop() {
    update-mime-database "$data/mime" 2>/dev/null || true
    update-desktop-database "$data/applications" 2>/dev/null || true
}
{% endif %}
