#!/bin/bash
# run.sh ENDPOINT PLUGIN [NAME=VALUE...]: builds the client in build/ if need be, and runs it.
set -euo pipefail
here=$(dirname "$0")
jars=/usr/share/java
export CLASSPATH=$here/build:$jars/jeromq.jar:$jars/protobuf.jar:$jars/jna.jar
if [[ ! $here/build/Client.class -nt $here/Client.java ]]; then
    mkdir -p "$here/build"
    protoc -I "$here/../../proto" --java_out="$here/build" puzzled/v1/puzzled.proto
    javac -d "$here/build" "$here"/*.java "$here"/build/puzzled/v1/*.java >&2
fi
exec java Client "$@"
