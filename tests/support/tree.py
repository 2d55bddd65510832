"""Everything about the files under a folder, for comparing one moment with another."""

import os
import stat


def tree(root, skip=(".git",)):
    found = {}
    for folder, folders, files in os.walk(os.fsencode(root)):
        if folder == os.fsencode(root):
            folders[:] = [name for name in folders if os.fsdecode(name) not in skip]
        for name in folders + files:
            facts = os.lstat(path := os.path.join(folder, name))
            content = os.readlink(path) if stat.S_ISLNK(facts.st_mode) else None
            if stat.S_ISREG(facts.st_mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.fsdecode(os.path.relpath(path, os.fsencode(root)))] = oct(facts.st_mode), facts.st_uid, content
    return found
