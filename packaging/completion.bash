# shellcheck shell=bash
# Bash completion for puzzled, puzzlectl and puzzled-run. Commands and flags come from --help, and
# the names of plugins from the daemon at $PUZZLED_ENDPOINT.

_puzzled_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

# _puzzled_offer_names COMMAND...: the first words of its lines, for the last of a list with commas.
_puzzled_offer_names() {
    local word=${COMP_WORDS[COMP_CWORD]} last
    last=${word##*,}
    mapfile -t COMPREPLY < <(compgen -P "${word%"$last"}" \
        -W "$(timeout 2 "$@" 2>/dev/null | sed -En 's/^([a-z0-9_-]+)( .*)?$/\1/p')" -- "$last")
}

# _puzzled_flags HELP PATTERN: the long flags that HELP lists with PATTERN after them.
_puzzled_flags() {
    sed -En "s/^ +(-., )?(--[a-z-]+)$2.*/\2/p" <<<"$1"
}

_puzzled() {
    local program=${1/#\~/$HOME} current=$2 previous=$3
    local help commands command='' operands=0 valued i
    local take_plugin='solve|check|generate|compare|plugins|schema|reload|rollback|bench'
    COMPREPLY=()
    help=$("$program" --help 2>/dev/null)

    commands=$(sed -En '/^Commands:/,/^$/s/^  ([a-z-]+).*/\1/p' <<<"$help")
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ -n $command ]]; then
            [[ ${COMP_WORDS[i]} == -* || $valued == *" ${COMP_WORDS[i - 1]} "* ]] || ((++operands))
        elif [[ -n $commands ]] && grep -qxF -- "${COMP_WORDS[i]}" <<<"$commands"; then
            command=${COMP_WORDS[i]}
            help=$("$program" "$command" --help 2>/dev/null)
            valued=" -o $(_puzzled_flags "$help" ' [A-Z]' | tr '\n' ' ')"
        fi
    done

    # Where nothing is offered, bash completes file names.
    if [[ $previous == --log-level ]]; then
        _puzzled_offer "error warning info debug"
    elif [[ $previous == --log-format ]]; then
        _puzzled_offer "text json"
    elif [[ $previous == --priority ]]; then
        _puzzled_offer "high normal low"
    elif [[ $previous == --check && $command == compare ]]; then
        _puzzled_offer_names "$program" plugins
    elif [[ $previous == -o ]] || _puzzled_flags "$help" ' [A-Z]' | grep -qxF -- "$previous"; then
        return
    elif [[ $current == -* ]]; then
        _puzzled_offer "$(_puzzled_flags "$help" '')"
    elif [[ -z $command ]]; then
        _puzzled_offer "$commands"
    elif ((operands == 0)) && [[ $command =~ ^($take_plugin)$ ]]; then
        _puzzled_offer_names "$program" plugins
    elif ((operands == 0)) && [[ $command == recipe ]]; then
        _puzzled_offer_names "$program" recipe
    fi
}

complete -o default -F _puzzled puzzled puzzlectl puzzled-run
