#!/usr/bin/env bash
# Publishes upstream/queue on loopback, and checks a copy of cluster/ before and after `podfit fetch`.
set -euo pipefail
example=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
export PODFIT_STORE_DIR=$work/store

helm package "$example/upstream/queue" --destination "$work/served" >/dev/null
helm repo index "$work/served"
exec 3< <(exec python3 -u -m http.server 0 --bind 127.0.0.1 --directory "$work/served" 2>/dev/null)
server=$!
trap 'kill $server 2>/dev/null || true; rm -rf "$work"' EXIT
read -r _ _ _ _ _ port _ <&3

cp -R "$example/cluster" "$work"
cd "$work/cluster"
sed -i.orig "s|https://charts.example.com|http://127.0.0.1:$port|" queue.yaml

echo "== With the values alone"
podfit check
echo "== Fetching"
podfit fetch
kill $server
echo "== With the chart, and no server"
podfit check
