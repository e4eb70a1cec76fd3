#compdef ocelot
# Completion of `ocelot` for Zsh.
_ocelot() {
    local -a answer=("${(@f)$(${~${(Q)words[1]}} --complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
    case $answer[1] in
    words)
        local -a offers=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
        _describe argument offers
        ;;
    files) compset -P '--*='; _files ;;
    folders) compset -P '--*='; _files -/ ;;
    program*)
        shift ${answer[1]#* } words
        ((CURRENT -= ${answer[1]#* }))
        _normal
        ;;
    esac
}
if [[ $funcstack[1] == _ocelot ]]; then _ocelot "$@"; else compdef _ocelot ocelot; fi
