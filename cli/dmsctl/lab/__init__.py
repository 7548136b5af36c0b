"""The lab: systemd-nspawn hosts on this machine, in a network with no route out."""
