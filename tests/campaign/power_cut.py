"""Takes from a folder what a run had not synced, by the journal of `interposer.cpp`.

A file keeps what it held at its last sync, and any part of the rest, perhaps as zeros. A folder has either the names that it
had at its last sync, or those that it has now. The jobs only append to their files, so lengths say all.
"""

import os
import shutil
from collections import Counter


class PowerCut:
    """Make it before the run. All that is there by then counts as synced."""

    def __init__(self, root):
        self.root, self.kept = root, root.with_name("kept")
        self.kept.mkdir()
        self.lives = Counter()  # A new folder may get the inode of an old one. A kept file's is never free.
        self.sizes = {}
        self.listings = self.look()
        self.sizes = {int(path.name): path.stat().st_size for path in self.kept.iterdir()}

    def identity(self, kind, inode):
        return (inode, self.lives[inode]) if kind == "folder" else inode

    def look(self):
        """The names in each folder now. It keeps all the files."""
        listings = {}
        for parent, _, _ in os.walk(self.root):
            entries = listings[self.identity("folder", os.stat(parent).st_ino)] = {}
            for entry in os.scandir(parent):
                inode = entry.stat().st_ino
                entries[entry.name] = self.identity("folder" if entry.is_dir() else "file", inode)
                if entry.is_file() and not (self.kept / str(inode)).exists():
                    os.link(entry, self.kept / str(inode))
        return listings

    def replay(self, journal):
        for line in journal.read_text().split("\n")[:-1]:
            match line.split():
                case "made", inode:
                    self.lives[int(inode)] += 1
                case "synced", inode, size:
                    self.sizes[int(inode)] = int(size)
                case "cut", inode, size:
                    self.sizes[int(inode)] = min(self.sizes.get(int(inode), 0), int(size))
                case "listed", inode, *entries:
                    self.listings[self.identity("folder", int(inode))] = {
                        name: self.identity(kind, int(child)) for name, kind, child in (e.split("/") for e in entries)
                    }

    def strike(self, journal, random):
        """Says whether anything was lost. It touches only what can be reached from the root."""
        self.replay(journal)
        present, after = self.look(), self.root.with_name("after-the-cut")

        def rebuild(folder, path):
            path.mkdir(0o700)
            synced = self.listings.get(folder, {})
            entries = random.choice([synced, synced, present.get(folder, synced)])
            is_changed = entries != present.get(folder)
            for name, child in entries.items():
                if isinstance(child, tuple):
                    is_changed |= rebuild(child, path / name)
                else:
                    os.link(self.kept / str(child), path / name)
                    is_changed |= self.tear(path / name, self.sizes.get(child, 0), random)
            return is_changed

        has_lost = rebuild(self.identity("folder", self.root.stat().st_ino), after)
        for folder in (self.root, self.kept):
            shutil.rmtree(folder)
        after.rename(self.root)
        return has_lost

    @staticmethod
    def tear(path, synced, random):
        size = path.stat().st_size
        if synced >= size:
            return False
        os.truncate(path, random.choice([synced, random.randrange(synced, size)]))
        if random.random() < 0.3:
            os.truncate(path, size)
        return True
