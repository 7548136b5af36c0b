#!/bin/sh
# Creates a realm beside FOLDER and then renames it, so that one cut short never passes for whole.
set -eu
folder=$1 realm=$2

exec 9>/run/dms-busy
flock 9
[ ! -e "$folder" ] || exit 0

rm -rf "$folder.new"
mkdir -m 700 "$folder.new"
# Only the stash ever needs the master key.
master=$(head -c 32 /dev/urandom | base64)
printf '%s\n%s\n' "$master" "$master" |
    /usr/sbin/kdb5_util -r "$realm" -d "$folder.new/principal" -sf "$folder.new/stash" create -s
chown -R kerberos: "$folder.new"
sync -f "$folder.new"
mv "$folder.new" "$folder"
