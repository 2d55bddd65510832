"""Words, and kinds of program, by which a sentence differs from a command."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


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
    el la los las una del por para que con les des une du le dans pour est pas der das und nicht ist ein eine mit
    não uma het een il che"""
)
"""Nearly never a bare argument."""

SMALL = _set(
    """a i all to in on off up down out over for from with by at as and or not no now then do new old more less most
    first last next other same back away current one two three after before around like much many few faster slower
    better bigger smaller larger older newer largest biggest smallest latest oldest newest unused missing empty"""
)
"""Common in sentences, and now and then an argument: `docker compose up`, `make all`."""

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

NO_WORDS = _set("kill sleep exit return shift free top clear date yes continue break reset sync true false")
"""Their arguments are numbers and options, so one bare word already makes a sentence."""

ONE_WORD = _set("find install look write link join split fold expand compare convert patch test let print read sort")
"""One bare word after these, which names no file, is more often an object than an argument."""

TWO_FILES = _set("cp mv ln diff cmp comm install link join compare convert")
"""These make no sense with one operand, and two may be called anything."""

MANY_WORDS = _set(
    "which type unset export alias man info help ping dig host groups id touch read local declare enable hash pass"
)
"""These take several names that are not files."""

TARGETS = _set(
    """all build check clean test tests install uninstall run dev lint format fmt docs doc dist distclean release debug
    deploy up down start stop restart setup init help serve html bench coverage image push watch migrate"""
)
"""What `make` and `just` are usually given."""

LISTING = _set("install add remove uninstall purge upgrade reinstall i")
"""After such a subcommand come any number of packages."""

BUILT = _set("build dist out target tmp venv coverage vendor bin obj")
"""Folders that people delete without looking whether they are there."""

REPLIES = _set("yes y go true false wait done next more less last both all stop help test look")
"""Answers to a question, whatever is on the PATH."""
