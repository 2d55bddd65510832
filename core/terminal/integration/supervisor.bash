# Runs one command for an agent. $1 is a socket to the core, which sends the command and gets back the
# directory, environment and exit status that it left. This shell then stays until the core hangs up, so that
# background jobs keep their terminal and their sandbox.
__laintas_socket=$1
shift
IFS= read -r -N 10 -u "$__laintas_socket" __laintas_size
LC_ALL=C IFS= read -r -N "$((10#$__laintas_size))" -u "$__laintas_socket" __laintas_command

__laintas_report() {
    { builtin printf 'state\0%s\0' "$PWD"; /usr/bin/env -0; builtin printf '\0'; } >&"$__laintas_socket"
}

trap : INT QUIT
(
    trap '{ set +eux; } 2>/dev/null; __laintas_report' EXIT
    eval "$__laintas_command"
)
printf 'exit\0%s\0\0' "$?" >&"$__laintas_socket"
while read -r -u "$__laintas_socket" || (($? > 128)); do :; done
