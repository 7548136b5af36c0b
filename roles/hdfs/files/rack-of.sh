#!/bin/sh
# Written by dmsctl. Prints the rack of each address. The NameNode asks when it first meets one, so it needs no restart.
for address; do
    awk -v address="$address" '$1 == address { rack = $2 } END { print rack ? rack : "/default-rack" }' /etc/hadoop/racks
done
