#!/bin/bash
# run.sh ENDPOINT PLUGIN [NAME=VALUE...]: installs the two packages if need be, and runs the client.
set -euo pipefail
here=$(dirname "$0")
[[ -d $here/node_modules ]] || (cd "$here" && npm install --no-audit --no-fund >&2 </dev/null)
exec node "$here/client.js" "$here/../../proto/puzzled/v1/puzzled.proto" "$@"
