"""Words, and kinds of program, by which a sentence differs from a command."""

import re


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


KEYWORDS = _set("if for while until case select function time coproc { ( (( [[ !")
BUILTINS = _set(
    """. : [ alias bg bind break builtin caller cd command compgen complete compopt continue declare dirs disown echo
    enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd
    printf pushd pwd read readarray readonly return set shift shopt source suspend test times trap true type typeset
    ulimit umask unalias unset wait autoload bindkey rehash setopt unsetopt whence zmodload zstyle"""
)

GRAMMAR = _set(
    """the an this that these those it its itself my me our we us you your they them their his her is are was were be
    been being am has have had does did doesn don isn should would could can cannot will won must might may please
    why what whats which whose whom when where whether how who of into onto about than because but so if unless
    until while whatever whichever whoever anything everything something nothing anyone someone every each any some
    both either neither another such there here again still too very also just already really instead without within
    between under underneath beneath below above through throughout across along among during against toward towards
    using named called containing matching ending starting beginning having given specified located belonging whole
    entire only except excluding including according based via per thanks sure ahead currently seems keeps fails
    failing broken wrong
    says said shows showed gives gave throws threw returns returned hangs hung crashes crashed complains works worked
    working stopped broke needs wants takes took looks gets got doesnt dont cant wont isnt didnt anymore never somehow
    pls plz"""
) | _set(
    """el la los las una del por para que qué con está cómo porque pero sin todos todas este esta funciona falla
    les des une du le dans pour est pas ne avec sur tous toutes mon mes pourquoi ça cette marche fonctionne
    der die das und nicht ist ein eine einen mit dem den für auf warum wie kein keine mehr alle bitte funktioniert geht
    não uma meu minha nao il che non della gli perché tutti funziona het een niet waarom werkt geen
    nie się jest dlaczego działa inte och ikke varför için neden lütfen tidak yang kenapa bisa không nahi kyu"""
)
"""Nearly never a bare argument: in English, and in other languages that share its alphabet."""

SMALL = _set(
    """a i all to in on off up down out over for from with by at as and or not no now then do new old more less most
    first last next other same back away current one two three after before around like much many few faster slower
    better bigger smaller larger older newer largest biggest smallest latest oldest newest unused missing empty
    files directories folders lines processes times un como comment"""
)
"""Common in sentences, and now and then an argument: `docker compose up`, `make all`."""

TROUBLE = _set(
    """error errors fail failed failure issue issues problem problems bug conflict conflicts slow stuck weird odd denied
    refused exits passes runs opens found misses ignores ignoring forever crash hang freezes leaks"""
)
"""How people report a fault. Each can also be a pattern or a name, so it counts only among several bare words."""

VERBS = _set(
    """accept add alias apply apropos ask at banner batch bind break browse build cal call cancel case chat check
    clean clear column combine command compare compile complete compress connect continue convert copy count create
    cut date declare delete deploy dialog diff dig disable display do done download dump edit eject enable exit expand
    export extract factor false fetch file find finger fix flip fold format free from function generate get go groups
    halt hash head hello help history host id identify import info init insert install jobs join just kill last leave
    less let link lint list local locate lock log login logout look mail make man merge mirror monitor more mount move
    nice open pass paste patch pick ping play please print prove read reboot record refer reject release remove rename
    render replace report reset resize restart restore resume return review route run say scan screen script search see
    select send serve service set setup shift show shuffle shutdown size sleep sort source spell split start stat stop
    stream strings strip sum suspend sync tail talk task test tidy time timeout times top touch trace trap tree trim
    true truncate try type uncompress undo unlink unpack unset unzip update upgrade upload users verify view wait
    wall watch what where which who wipe write yes zip"""
)
"""Programs whose names also start sentences."""

DESTRUCTIVE = _set(
    """rm rmdir del delete remove erase unlink shred srm trash wipe wipefs truncate dd mkfs purge drop dropdb destroy
    userdel groupdel deluser kill killall pkill xkill skill shutdown reboot halt poweroff suspend logout"""
)
SYSTEM = _set("shutdown reboot halt poweroff")
"""Commands even where the user's own PATH lacks them, as `sudo` finds them."""

WRAPPERS = _set("sudo doas time nohup exec env command builtin nice watch xargs timeout")
FREE_TEXT = _set("echo printf say logger banner figlet cowsay")
"""Their arguments are prose."""

SUBCOMMANDS = {
    "go": _set("bug build clean doc env fix fmt generate get install list mod run test tool version vet work help"),
    "service": _set("start stop restart reload status"),
    "set": _set("noclobber vi emacs"),
}
"""For these, a bare word is an argument only if one of their own is among the first two."""

TOOLS = {
    "git": """add am apply archive bisect blame branch bundle checkout clean clone commit config describe diff fetch
    flow grep help init lfs log maintenance merge mv notes pull push rebase reflog remote reset restore revert rm show
    stash status submodule subtree switch tag worktree""",
    "docker": """attach build builder buildx commit compose config container context cp create exec help image images
    inspect kill login logs network node plugin port pull push rename restart rm rmi run secret service stack start
    stats stop swarm system tag top volume""",
    "pip": "cache config download freeze help index install list show uninstall wheel",
}
"""Subcommands that take several bare words. After any other word, so many are a sentence about the tool."""

NO_WORDS = _set("kill sleep exit return shift free top clear date yes continue break reset sync true false write")
"""Their arguments are numbers and options, so one bare word already makes a sentence."""

ONE_WORD = _set(
    "find install look link join split fold expand compare convert patch test let print read sort more less"
)
"""One bare word after these, which names no file, is more often an object than an argument."""

TWO_FILES = _set("cp mv ln diff cmp comm install link join compare convert")
"""These make no sense with one operand, and two may be called anything."""

FILES = _set(
    """vi vim nvim nano emacs code awk sed jq python python3 node ruby perl php java bash sh zsh
    pytest curl wget nginx gcc crontab uptime hostname whoami pwd"""
)
"""These take files or a quoted program, and no subcommand, so several bare words are a sentence about them."""

PATTERN_FIRST = _set("grep egrep fgrep rg ag ack")
NAMING = PATTERN_FIRST | _set("cd ls cat less mkdir touch cp mv open vi vim nano code pushd locate tree du")
"""One word in any language after these is a name or a pattern."""

MANY_WORDS = _set(
    "which type unset export man info help ping dig host groups id touch read local declare hash pass cal"
)
"""These take several names that are not files."""

TARGETS = _set(
    """all build check clean test tests install uninstall run dev lint format fmt docs doc dist distclean release debug
    deploy up down start stop restart setup init help serve html bench coverage image push watch migrate"""
)
"""What `make` and `just` are usually given."""

LISTING = _set("install add remove uninstall purge upgrade reinstall i")
"""After such a subcommand come any number of packages."""

PHRASES = re.compile(r"who am [iI]|(?:go mod|npm|pnpm|yarn|bun|composer|aptitude) why \S+")
"""Commands that read as sentences."""

BUILT = _set("build dist out target tmp venv coverage vendor bin obj")
"""Folders that people delete without looking whether they are there."""

REPLIES = _set("yes y go true false wait done next more less last both all stop help test look")
"""Answers to a question, whatever is on the PATH."""
