#!/bin/sh
# Builds a git repository whose history replays an incident. Its commits are tagged:
#   healthy    checkout-api runs on the payments pool
#   tainted    the pool gains a taint, and no workload is touched
#   tolerated  checkout-api gains the toleration
#
# Usage: replay.sh yaml|terraform|kustomize FOLDER
set -eu

here=$(cd "$(dirname "$0")" && pwd)
variant=${1:-}
folder=${2:-}
if [ -z "$variant" ] || [ -z "$folder" ] || [ "$variant" = apps ] || [ ! -d "$here/$variant" ]; then
  echo "usage: replay.sh yaml|terraform|kustomize FOLDER" >&2
  exit 2
fi

mkdir "$folder"
cd "$folder"
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --initial-branch=main

commit() {
  git add --all
  git -c user.name=example -c user.email=example@example.com commit --quiet --message "$2"
  git tag "$1"
}

# Lines that start with `# taint: ` or `# toleration: ` are left out, until the commit that adds them.
add() {
  for file in $(git ls-files); do
    source="$here/$variant/$file"
    [ -f "$source" ] || source="$here/$file"
    sed -E -e "s/^# ($1): //" -e '/^# (taint|toleration): /d' "$source" >"$file"
  done
}

cp -R "$here/$variant/." .
cp -R "$here/apps" .
git add --all
add nothing
commit healthy "Run checkout-api on the payments pool"
add taint
commit tainted "Reserve the payments pool"
add 'taint|toleration'
commit tolerated "Let checkout-api tolerate the payments taint"
