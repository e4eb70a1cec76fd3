# shellcheck shell=bash
# Completion of `ocelot` for Bash.
_ocelot() {
    local answer
    mapfile -t answer < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
    case ${answer[0]-} in
    words)
        answer=("${answer[@]:1}")
        COMPREPLY=("${answer[@]%%$'\t'*}")
        ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    program*)
        if declare -F _command_offset >/dev/null; then
            _command_offset "${answer[0]#* }"
        else
            compopt -o default
        fi
        ;;
    esac
}
complete -F _ocelot ocelot
