#!/bin/sh
# Creates a cluster beside FOLDER and then renames it, so that one cut short never passes for whole.
set -eu
folder=$1 initdb=$2

exec 9>/run/dms-busy
flock 9
[ ! -e "$folder" ] || exit 0

rm -rf "$folder.new"
cd /
runuser -u postgres -- "$initdb" --pgdata="$folder.new" --encoding=UTF8 --locale=C.UTF-8 --auth=peer --data-checksums
mv "$folder.new" "$folder"
