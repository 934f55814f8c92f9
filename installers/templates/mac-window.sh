#!/bin/sh
python=$(cd "$(dirname "$0")" && pwd)/python
cd || exit # the Finder starts a program in /, where nothing can be saved
exec "$python" -m simulator.window "$@"
