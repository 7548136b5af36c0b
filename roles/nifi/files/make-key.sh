# Written by dmsctl. Edits here are undone by the next apply.
# Flows can read NiFi's key, so it is not the host's. It serves on loopback alone, where apply also signs in with it.
set -eu
cd "$RUNTIME_DIRECTORY"
openssl ecparam -genkey -name prime256v1 -noout | openssl pkey -out own.key
openssl req -x509 -key own.key -days 3650 -subj '/CN=dmsctl apply' -addext subjectAltName=DNS:localhost,IP:127.0.0.1 \
    -out own.crt
cat own.crt "$1" > trusted.crt
