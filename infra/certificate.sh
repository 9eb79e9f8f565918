#!/bin/sh
# Make the key and certificate that a cluster's members share, unless the file is there. It lasts ten years.
# Whoever can read the file can run code on the cluster.
set -eu
file="${1:?Give the file to write, such as /etc/fonds/tls/dask.pem}"
[ -s "$file" ] && exit
umask 077
pem=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=fonds -keyout -)
printf '%s\n' "$pem" >"$file"
