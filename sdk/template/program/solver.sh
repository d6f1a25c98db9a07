#!/bin/sh
# Until you put your own solver here, this splits a number into two factors: the puzzle "91" has the
# answer "7 13". The exit statuses are those in @NAME@.conf.

IFS=$(printf ' \t\r') # a line may end as on Windows

# leave STATUS MESSAGE: what goes to the standard error reaches the client.
leave() {
    echo "$2" >&2
    exit "$1"
}

# Input comes from strangers, and may be any bytes.
require_number() {
    case $1 in
    '' | 0* | 1 | *[!0-9]* | ???????????????????*) leave 12 "expected a number from 2 to 10^18 - 1" ;;
    esac
}

read_puzzle() {
    read -r number rest
    [ -z "$rest" ] || leave 12 "expected one number"
    require_number "$number"
}

case $1 in
solve)
    read_puzzle
    smaller=$(factor "$number" | cut -d ' ' -f 2)
    [ "$smaller" != "$number" ] || leave 10 "$number is a prime"
    case $PUZZLED_OPTION_FIRST in
    smaller) echo "$smaller $((number / smaller))" ;;
    larger) echo "$((number / smaller)) $smaller" ;;
    *) leave 12 "the option first is smaller or larger" ;;
    esac
    ;;
check)
    read_puzzle
    read -r first second _ <"$PUZZLED_ANSWER"
    require_number "$first"
    require_number "$second"
    [ $((number % first == 0 && number / first == second)) = 1 ] ||
        leave 11 "their product is not $number"
    ;;
generate)
    # The same seed must give the same puzzle. It may be too large for the shell's arithmetic.
    seed=$(echo "$PUZZLED_SEED" | cksum | cut -d ' ' -f 1)
    echo $(((2 + seed % 997) * (2 + seed % 1009)))
    ;;
esac
