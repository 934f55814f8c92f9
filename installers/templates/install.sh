#!/bin/sh
# Installs RSRN Lab {{ version }} for this user, into the folder that is given or else the usual one.
set -eu
{% include "common.sh" %}

trap '[ $? = 0 ] || say "RSRN Lab was not installed. Is the disk full, or the folder protected?" >&2' EXIT
{% if macos %}
program="$(cd "$(dirname "$0")" && pwd -P)/RSRN Lab.app"
usual="$HOME/Applications/RSRN Lab.app"
[ $# = 0 ] || set -- "$1/RSRN Lab.app"
{% else %}
program=$PWD/program
packages=$PWD/packages.tar.xz
usual=$data/rsrn-lab
cd "$USER_PWD" # where makeself was started, for a folder that is given relative to it
{% endif %}

{% if macos %}
# The processor, and the system's version. sort -C succeeds if the lines are in order.
[ "$(uname -m)" = arm64 ] && printf '%s\n' {{ oldest_macos }} "$(sw_vers -productVersion)" | sort -CV ||
    refuse "This installer needs Apple Silicon and macOS {{ oldest_macos }} or later."
{% else %}
# The processor, and the system's version. sort -C succeeds if the lines are in order.
[ "$(uname -m)" = x86_64 ] && printf '%s\n' "glibc {{ oldest_glibc }}" "$(getconf GNU_LIBC_VERSION)" | sort -CV ||
    refuse "This installer needs an x86-64 Linux with glibc {{ oldest_glibc }} or later, such as Ubuntu 22.04."
{% endif %}

earlier=$(readlink "$command" || true)
case $earlier in */{{ runtime }}/rsrn) usual=${earlier%/{{ runtime }}/rsrn} ;; esac
folder=${1:-$usual}
case $folder in *[\"\`\$\\%:\;]*) refuse "Choose a folder with none of \" \` \$ \\ % : ; in its path." ;; esac
mkdir -p "$folder"
folder=$(cd "$folder" && pwd -P)
runtime=$folder/{{ runtime }}

if [ "$folder" != "$program" ]; then
    if [ -f "$runtime/installed-files" ]; then
        reason=$(sh "$runtime/uninstall" 2>&1 >/dev/null) || refuse "$reason"
    fi
    cp -RPf "$program/." "$folder"
fi
{% if not macos %}
"$runtime/bin/python{{ python }}" -m tarfile --extract "$packages" "$folder"
{% endif %}

# Links a file of ours into place, unless another program's is there.
link() {
    case $(readlink "$2" || true) in */{{ runtime }}/"$1") rm "$2" ;; esac
    mkdir -p "$(dirname "$2")"
    ln -s "$runtime/$1" "$2" 2>/dev/null || say "$2 was left as it is. Ours is $runtime/$1."
}

link rsrn "$command"
{% if macos %}
# Whoever ran this script has answered the Mac's warning, which would recur for each library.
xattr -drs com.apple.quarantine "$folder" 2>/dev/null || true
grep -qsxF "$path_line" "$HOME/.zprofile" || printf '\n%s\n' "$path_line" >>"$HOME/.zprofile"
say "RSRN Lab {{ version }} is installed as $folder. A new terminal has the command rsrn."
{% else %}
known=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep x86-64 || true)
for spare in "$runtime"/spare-libraries/*.so.*; do
    case $known in *"${spare##*/} ("*) rm -f "$spare" "${spare%.so.*}.so" ;; esac
done
if [ -n "$(fc-list "Liberation Mono" 2>/dev/null)" ]; then
    rm "$runtime"/spare-fonts/Liberation*.ttf
fi
rmdir "$runtime/spare-libraries" "$runtime/spare-fonts" 2>/dev/null || true

echo "Exec=\"$runtime/rsrn-window\" %f" >>"$runtime/rsrn-lab.desktop"
link rsrn-lab.desktop "$menu_entry"
link rsrn-lab.xml "$file_type"
link rsrn-lab.svg "$icon"
tell_the_desktop
say "RSRN Lab {{ version }} is installed in $folder, and is in the menu."
case :$PATH: in
    *:"$HOME/.local/bin":*) ;;
    *) echo "Its command is $command. Most systems find it as rsrn after the next login." ;;
esac
{% endif %}
