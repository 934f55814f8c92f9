#!/bin/sh
runtime=$(dirname "$(readlink -f "$0")")
{% if not macos %}
# These folders are left only where this computer lacks what they hold.
if [ -d "$runtime/spare-libraries" ]; then
    export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$runtime/spare-libraries"
fi
if [ -d "$runtime/spare-fonts" ]; then
    export FONTCONFIG_FILE="$runtime/fonts.conf"
fi
{% endif %}
exec "$runtime/bin/python{{ python }}" -m {{ module }} "$@"
