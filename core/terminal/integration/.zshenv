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
