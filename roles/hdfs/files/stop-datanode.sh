#!/bin/sh
# Written by dmsctl. Tells those who write to the DataNode that it will be back. One with no other copy then waits.
set -eu
[ -n "${MAINPID:-}" ] || exit 0
grep -q ':268A [0-9A-F:]* 01 ' /proc/net/tcp || exit 0 # no connection to port 9866

export KRB5CCNAME=FILE:/tmp/stopping
timeout 10 kinit -k -t /etc/hadoop/hdfs.keytab "hdfs/$1"
timeout 40 /usr/local/bin/hdfs dfsadmin -shutdownDatanode "$1:9867" upgrade
timeout 30 tail --pid="$MAINPID" --sleep-interval=0.1 --follow /dev/null
