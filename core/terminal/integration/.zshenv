# term0's start-up: hand ZDOTDIR back, so that zsh reads the user's own files, and add hooks at the first prompt.
typeset -g __laintas_state=$LAINTAS_SHELL_STATE __laintas_nonce=$LAINTAS_SHELL_NONCE
if [[ -n ${LAINTAS_ZDOTDIR-} ]]; then ZDOTDIR=$LAINTAS_ZDOTDIR; else unset ZDOTDIR; fi
unset LAINTAS_SHELL_STATE LAINTAS_SHELL_NONCE LAINTAS_ZDOTDIR

__laintas_precmd() {
    local code=$?
    emulate -L zsh
    printf '\e]133;D;%s;laintas=%s\a' $code $__laintas_nonce
    { printf '%s\0' $PWD; print -rl -- ${(k)aliases} ${(k)functions:#_*}; printf '\0'; /usr/bin/env -0 } \
        >|$__laintas_state 2>/dev/null
    # A line editor's hook fires once the prompt is drawn, whatever a theme does to PS1.
    autoload -Uz add-zle-hook-widget
    add-zle-hook-widget line-init __laintas_input
    (( $#__laintas_bound )) || __laintas_bind
}

# Enter asks the core about the line, then does whatever the user and their plugins had bound it to.
typeset -gA __laintas_bound
typeset -gi __laintas_asked=0

__laintas_bind() {
    local keymap key shown widget
    zle -N __laintas_enter
    for keymap in emacs viins vicmd; do
        for key in $'\r' $'\n'; do
            bindkey -M $keymap $key >|$__laintas_state.line
            read -r shown widget <$__laintas_state.line
            [[ $widget == *(accept|enter|return|finish)* || $key == $'\r' && $widget != \"* ]] || continue
            __laintas_bound[$keymap$key]=$widget
            bindkey -M $keymap $key __laintas_enter
        done
    done
}

__laintas_ask() {
    emulate -L zsh
    local number keymap=$KEYMAP
    if [[ $keymap == main ]]; then
        bindkey -lL main >|$__laintas_state.line
        read -r number number keymap number <$__laintas_state.line
    fi
    __laintas_next=${__laintas_bound[$keymap$KEYS]:-accept-line}
    [[ $CONTEXT == start && $BUFFER == *[^[:space:]]* ]] || return 0
    print -rn -- $BUFFER 2>/dev/null >|$__laintas_state.line || return 0
    printf '\e]133;L;%s;laintas=%s\a' $((++__laintas_asked)) $__laintas_nonce >$TTY
    while IFS=' ' read -r number __laintas_verdict && [[ $number != $__laintas_asked ]]; do :; done <$__laintas_state.answer
}

__laintas_enter() {
    local __laintas_next __laintas_verdict=
    __laintas_ask
    case $__laintas_verdict in
        take)
            [[ $BUFFER == ' '* ]] || print -sr -- "$BUFFER"
            BUFFER= POSTDISPLAY=
            zle .accept-line
            ;;
        hold) ;;
        *) zle "$__laintas_next" -w ;;
    esac
}

__laintas_input() {
    [[ $CONTEXT == start ]] || return 0
    zle -R
    printf '\e]133;B;laintas=%s\a' $__laintas_nonce
}

__laintas_preexec() {
    emulate -L zsh
    print -rn -- $1 >|$__laintas_state.command
    printf '\e]133;C;laintas=%s\a' $__laintas_nonce
}

[[ -r ${ZDOTDIR:-$HOME}/.zshenv ]] && source ${ZDOTDIR:-$HOME}/.zshenv
precmd_functions+=(__laintas_precmd)
preexec_functions+=(__laintas_preexec)
