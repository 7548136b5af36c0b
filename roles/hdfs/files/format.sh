#!/bin/sh
# Formats beside FOLDER and then renames it, so that a format cut short never passes for whole.
set -eu
folder=$1 exclude_file=$2 cluster=$3
shift 3 # the rest are options for Hadoop

exec 9>/run/dms-busy
flock 9
[ ! -e "$folder" ] || exit 0

systemctl stop hdfs-namenode 2>/dev/null || true # there is no such unit the first time
rm -rf "$folder.new"
cd /
runuser -u hdfs -- touch "$exclude_file"
runuser -u hdfs -- /usr/local/bin/hdfs namenode -D "dfs.namenode.name.dir=file://$folder.new" \
    "$@" -format -nonInteractive -clusterId "$cluster"
sync -f "$folder.new"
mv "$folder.new" "$folder"
