"""The flags that leave a program read-only, besides those in its description. Any other flag asks."""

from functools import cache

OWN_GRAMMAR = {"echo", "printf", "test", "[", "[[", "set", "kill", "find", "gfind", "expr", "true", "false", ":"}
"""Their words are not flags, and are data or are checked by their description."""

DIGITS = "0123456789"
HISTORY = (
    f"{DIGITS}abcegilmpqrstuvwzEFPRWB:C:M:U: oneline graph all stat shortstat numstat summary dirstat raw patch "
    "no-patch name-status cached staged check quiet exit-code color no-color color-words word-diff color-moved unified "
    "pretty decorate no-decorate abbrev abbrev-commit follow reverse first-parent merges no-merges branches tags "
    "remotes not left-right cherry-pick cherry-mark count topo-order date-order ancestry-path full-history parents "
    "max-parents min-parents no-walk walk-reflogs all-match invert-grep regexp-ignore-case extended-regexp "
    "pickaxe-regex ignore-all-space ignore-space-change ignore-space-at-eol ignore-blank-lines ignore-cr-at-eol "
    "find-renames find-copies no-renames function-context minimal patience histogram no-prefix no-index no-ext-diff "
    "no-textconv relative merge-base binary submodule compact-summary no-commit-id root porcelain line-porcelain "
    "show-email numbered email objects batch batch-check source simplify-by-decoration relative-date boundary"
)
GREP = (
    "ignore-case invert-match word-regexp line-regexp count line-number only-matching quiet fixed-strings color "
    "no-filename with-filename null text byte-offset line-buffered no-messages"
)
SERVICES = "alqr all full quiet no-pager no-legend plain failed user system value reverse lines= output="

# The first word has the letters, with a colon after each that takes a value. The rest are long flags, with `=` after
# each that needs a value. A subcommand that is not named has its program's.
LISTED = {
    "cd, pwd": "LP",
    "type, command, which, whereis": "abptvVP all",
    "read": "r",
    "jobs": "lprs",
    "umask": "pS",
    "ulimit": "acdflmnstuvHS",
    "time": "pv",
    "sh, bash, dash": "cenuvx norc noprofile",
    "env, printenv": "i0",
    "timeout, gtimeout": "v foreground preserve-status",
    "nice": DIGITS,
    "watch": "dt",
    "xargs": "0rtx null no-run-if-empty verbose",
    "basename, dirname": "azs:",
    "cat": "AbeEnstTuv number show-all show-ends squeeze-blank",
    "head, tail": f"{DIGITS}fFqvz follow quiet verbose retry",
    "tac, shuf": "er",
    "wc": "clLmw lines words bytes chars max-line-length",
    "cut": "szb:c:d:f: complement delimiter= fields= characters= output-delimiter= only-delimited",
    "nl": "b:i:n:s:v:w:",
    "od": "abcdovxA:j:N:t:w:",
    "hexdump, hd": "bcCdovxe:n:s:",
    "xxd": "abeEipruC",
    "strings": f"{DIGITS}afe:n:t:",
    "cmp": "blsi:n: silent quiet",
    "comm": "123z",
    "join": "ia:e:j:o:t:v:1:2: header",
    "paste": "szd:",
    "column": "entxc:o:s:N: table separator=",
    "fold, fmt, expand, unexpand": f"{DIGITS}absut:w:",
    "base64, base32": "dDiw: decode wrap=",
    "cksum, md5sum, sha1sum, sha224sum, sha256sum, sha384sum, sha512sum, shasum, b2sum": "bcta: check quiet status tag",
    "zcat, gzcat, bzcat, xzcat, zstdcat, zipinfo": "1f",
    "gzip, gunzip, bzip2, bunzip2, xz, unxz, zstd, unzstd, pigz": "dfkqv decompress",
    "nm, readelf, size, objdump": "acdghlnrstuxACDSTVW demangle defined-only wide",
    "iconv": "cl",
    "less, more, zless, zmore": "FNRSX",
    "bat, batcat": "npA plain number color=",
    "sort": "bcCdfghiMmnrRsuVz reverse unique numeric-sort human-numeric-sort version-sort ignore-case stable check",
    "uniq": "cdDiuz count repeated unique ignore-case",
    "tr": "cCdst delete squeeze-repeats",
    "diff, colordiff, diff3, sdiff": "abBcdiNpqstuwyZ brief unified color side-by-side suppress-common-lines new-file "
    "ignore-all-space ignore-space-change ignore-blank-lines strip-trailing-cr",
    "file": "bhikLz brief mime mime-type mime-encoding",
    "stat": "fLt dereference",
    "readlink, realpath, namei, getfacl, lsattr": "adeflmnps canonicalize",
    "ls, dir, vdir, exa, eza, lsd": "1aAbBcCdfFgGhHiklLmnNopqQrsStuUvxXZ all almost-all long color human-readable "
    "classify directory reverse full-time group-directories-first sort= time=",
    "tree": "acCdDfFghilnpqrstuvxJ dirsfirst noreport prune du gitignore",
    "du, dust": "0abchkLmsSx all total summarize human-readable apparent-size one-file-system inodes time si",
    "cloc, tokei, scc": "- by-file quiet exclude-dir= exclude=",
    "sed, gsed": "nErsuz quiet silent regexp-extended null-data",
    "jq, gojq, jaq, yq": "acejnrsCMPRS raw-output compact-output slurp sort-keys null-input raw-input exit-status tab",
    "xmllint": "- noout format nonet",
    "tar, gtar, bsdtar": "ajtvzJ verbose gzip wildcards",
    "unzip": "1q",
    "grep, egrep, fgrep, ggrep, zgrep, zegrep, bzgrep, xzgrep, pcregrep, rgrep": f"{DIGITS}abcEFGhHiILnoPqsTUvwxzZ "
    f"{GREP} colour extended-regexp perl-regexp null-data binary-files=",
    "rg": f"0.abcFHiILnNopPqsSuUvwx {GREP} hidden no-ignore no-ignore-vcs unrestricted follow smart-case json stats "
    "case-sensitive multiline multiline-dotall pcre2 heading no-heading no-line-number column vimgrep count-matches "
    "trim type-list passthru no-config max-columns-preview",
    "ag, ack": "cinQsSvw hidden nocolor",
    "fd, fdfind": "01aFgHiIlLpsu hidden no-ignore glob full-path absolute-path follow print0 max-results=",
    "locate, plocate, mlocate": "bceirl:n:",
    "id, groups": "gGnruZ",
    "uname, arch, lsb_release, locale, getconf": "acdimnoprsv all",
    "nproc": "- all",
    "seq": f"{DIGITS}wf:s:",
    "cal": "13my",
    "numfmt": "- to= from= field= suffix= header",
    "bc": "lq",
    "man, apropos, whatis": "afkw",
    "date": "uR utc iso-8601 rfc-3339= rfc-email",
    "uptime": "ps pretty since",
    "free": "bghkmtwc:s: human si",
    "df": "ahHiklmPTB:t:x: human-readable inodes total output exclude-type= type=",
    "w, who, last, lastlog": f"{DIGITS}abFhHiqrswxn:u:",
    "lscpu, lsmem, lsblk, lsns, lslocks, lsipc, findmnt": "abdeflmnprJo:t:T: json all fs output=",
    "lspci, lsusb": "kntv",
    "vmstat, iostat, mpstat, pidstat, sar": "abdhkmqrstuwxyzn:p:P:S:",
    "netstat": "46aeilnoprstuvwxW",
    "ss": "46aeHilmnoOprstuwx listening tcp udp numeric processes all summary",
    "lsof": "alnPtUwc:d:i:p:s:u:",
    "fuser": "amuvn:",
    "pstree, pmap": "aAchlnpstTux",
    "top, htop": "1bcHid:n:o:p:u:w:",
    "ipcs": "almqsu",
    "pgrep, pidof": "acfilnosvxd:g:P:u:U: full list-full count exact",
    "ps": "aAcdefFHjlLmMNTwxq: forest no-headers no-header",
    "hostname": "adfiIs fqdn short",
    "mount": "lt:",
    "route, arp": "en",
    "ifconfig": "a",
    "swapon": "- show",
    "sensors": "Afju",
    "nvidia-smi": "Lq query-gpu= query-compute-apps= format=",
    "dmesg": "eHkLtTwxl: ctime human follow level= since= color",
    "ip": "46acdjoprs",
    "sysctl": "aenN all",
    "iptables, ip6tables": "LSnvx list list-rules line-numbers numeric",
    "journalctl": f"{DIGITS}aefkmqrxb:n: no-pager follow reverse boot lines output= dmesg user system "
    "utc quiet catalog "
    "pager-end disk-usage list-boots no-hostname identifier= user-unit= all",
    "systemctl, hostnamectl, timedatectl, localectl, loginctl, resolvectl, networkctl, systemd-analyze": SERVICES,
    "service": "- status-all",
    "docker, podman, nerdctl, docker-compose, podman-compose": "alqstvf:n: all quiet size latest no-trunc no-stream "
    "follow timestamps digests verbose services no-color no-log-prefix format= filter= tail= since= "
    "until= status= type=",
    "apt, apt-cache, apt-get, apk, dnf, yum, zypper, snap, flatpak": "a installed upgradable all-versions names-only",
    "dpkg-query": "lLsSWf: list show status showformat=",
    "rpm": "afil",
    "lvs, vgs, pvs, lvdisplay, vgdisplay, pvdisplay": "avm all units= noheadings segments",
    "blkid": "o:s:t:L:U:",
    "fdisk, sfdisk": "lu list",
    "sgdisk": "p print",
    "mdadm": "vDEQ scan detail examine query",
    "smartctl": "HaAix health all attributes info scan",
    "zpool, zfs": "Hprvxo:t:",
    "ethtool": "iSkgac driver statistics show-features",
    "chronyc": "nv",
    "update-alternatives": "- list display query get-selections",
    "chage": "il list",
    "openssl": "a -noout -text -dates -enddate -startdate -subject -issuer -serial -fingerprint -sha256 -sha1",
    "pip, uv pip": "fv files verbose editable not-required format=",
    "npm": "ag all global json long parseable depth= omit=",
    "go": "m",
    "la, laintas, laintas-cli": "w: json workspace= thread= after= status= limit= timeout= all",
    "git": "P no-pager no-optional-locks literal-pathspecs",
    "git diff, git log, git show, git blame, git annotate, git whatchanged, git shortlog, git diff-tree, "
    "git diff-index, "
    "git diff-files, git range-diff, git cat-file, git rev-list, git stash, git reflog": HISTORY,
    "git status": "bsvzu: short branch porcelain long verbose ignored untracked-files show-stash no-renames",
    "git describe, git name-rev": "- tags always all long dirty abbrev contains exact-match name-only match=",
    "git show-ref, git show-branch, git cherry, git count-objects": "adqsvH heads tags verify quiet hash",
    "git for-each-ref": "- format= sort= count= merged no-merged contains points-at=",
    "git check-ignore, git check-attr": "anqvz verbose no-index stdin all",
    "git ls-tree": "dlrtz name-only long full-tree full-name abbrev",
    "git merge-base": "a all is-ancestor fork-point octopus",
    "git rev-parse": "q short verify quiet abbrev-ref symbolic-full-name show-toplevel show-prefix show-cdup git-dir "
    "git-common-dir absolute-git-dir is-inside-work-tree is-bare-repository is-shallow-repository",
    "git ls-files": "cdimostuvzx: cached deleted modified others ignored stage unmerged exclude-standard directory eol "
    "error-unmatch full-name recurse-submodules exclude= format=",
    "git fsck": "- full unreachable dangling no-dangling no-reflogs no-progress",
    "git hash-object": "- stdin",
    "git grep": f"{DIGITS}acEFGhHiILnopPqvwWz {GREP} extended-regexp perl-regexp cached untracked no-index heading "
    "break and or not all-match show-function full-name no-color",
    "git branch, git tag": f"{DIGITS}ailnrv all list remotes verbose show-current contains no-contains "
    "merged no-merged "
    "points-at color no-color column",
    "git remote, git worktree, git submodule, git lfs": "v verbose all push porcelain recursive",
    "git symbolic-ref": "q short quiet",
    "git config": "lz list get get-all get-regexp global local system show-origin show-scope name-only bool",
    "git clean": "dfxX",
    "git apply": "vRp: verbose reverse",
}
BY_TITLE = {title: flags for titles, flags in LISTED.items() for title in titles.split(", ")}


def plain_flags(title: str) -> dict[str, bool]:
    """For a program or subcommand such as `git log`: each flag, and whether it takes a value."""
    while title and title not in BY_TITLE:
        title = title.rpartition(" ")[0]
    return _parsed(BY_TITLE.get(title, "-"))


@cache
def _parsed(listed: str) -> dict[str, bool]:
    letters, *names = [*listed.split(), "help", "version"]
    short = {f"-{one}": f"{one}:" in letters for one in letters if one not in ":-"}
    return short | {"--" * (name[0] != "-") + name.rstrip("="): name.endswith("=") for name in names}
