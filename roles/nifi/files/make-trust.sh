# Written by dmsctl. Edits here are undone by the next apply.
# Java's own authorities and the site's, for the servers that flows call. It admits no client.
set -eu
[ $# -gt 1 ] || exit 0
cd "$RUNTIME_DIRECTORY"
install -m 600 "$1/lib/security/cacerts" cacerts
csplit --quiet --elide-empty-files --prefix=site- "$2" '/BEGIN CERTIFICATE/' '{*}'
for file in site-*; do
    "$1/bin/keytool" -importcert -noprompt -keystore cacerts -storepass changeit -alias "$file" -file "$file"
done
