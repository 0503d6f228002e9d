"""Whatever happens to the files, every training that a build saw is one run, with one id and all its points."""

import random

import pytest

from building import build, public_rows, query, write_files
from lakes import ingest, train_losses
from logs import epoch_table, losses, megatron, trainer_state

WRITERS = {
    "train.log": lambda seed, length: megatron(seed, 1, length),
    "history.csv": lambda seed, length: epoch_table(seed, 1, length),
    "trainer_state.json": trainer_state,
}


class Folder:
    """Logs on disk, and what each holds: the seed of its training, and how many records."""

    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.files = {}
        self.seeds = iter(range(1000 * seed, 1000 * seed + 1000))

    def change(self):
        path = self.random.choice(sorted(self.files)) if self.files else None
        action = self.random.choice(["add", "append", "overwrite", "copy", "move", "move_root", "delete"])
        getattr(self, action if path else "add")(path)

    def write(self, path, seed, length):
        write_files(self.root, {path: WRITERS[path.split("/")[1]](seed, length)})
        self.files[path] = seed, length

    def place(self, name):
        """Few enough that files land where others are, or were."""
        return f"{self.random.choice(['ant', 'bee', 'cat', 'dog', 'eel'])}/{name}"

    def add(self, _):
        self.overwrite(self.place(self.random.choice(sorted(WRITERS))))

    def overwrite(self, path):
        self.write(path, next(self.seeds), self.random.randint(4, 20))

    def append(self, path):
        seed, length = self.files[path]
        self.write(path, seed, length + self.random.randint(1, 9))

    def copy(self, path):
        self.write(self.place(path.split("/")[1]), *self.files[path])

    def move(self, path):
        content = self.files[path]
        self.delete(path)
        self.write(self.place(path.split("/")[1]), *content)

    def move_root(self, _):
        self.root = self.root.rename(self.root.with_name(self.random.choice(["logs", "archive"])))

    def delete(self, path):
        (self.root / path).unlink()
        del self.files[path]


def change_and_check(folder, warehouse, steps):
    longest, ids = {}, {}
    for _ in range(steps):
        for _ in range(folder.random.randint(1, 3)):
            folder.change()
        for seed, length in folder.files.values():
            longest[seed] = max(length, longest.get(seed, 0))

        current = ingest(folder.root, warehouse)

        curves = train_losses(current) if longest else {}
        assert len(current.inputs["run_names"]) == len(longest)
        assert sorted(curves.values()) == sorted(losses(seed, length) for seed, length in longest.items())
        for run_id, curve in curves.items():
            assert ids.setdefault(curve[0], run_id) == run_id
    return curves


@pytest.mark.parametrize("seed", range(3))
def test_no_run_is_lost_or_doubled(logs, warehouse, seed):
    change_and_check(Folder(logs, seed), warehouse, steps=20)


def test_the_warehouse_after_random_changes_equals_one_rebuilt_from_the_lake(logs, warehouse):
    folder = Folder(logs, seed=7)
    for _ in range(3):
        for _ in range(8):
            folder.change()
        current = build(folder.root, warehouse)
    incremental = public_rows(warehouse)
    published = "select run_id, list(value order by sequence) from fact_metric where metric = 'train_loss' group by all"
    assert dict(query(warehouse, published)) == train_losses(current)

    build([], warehouse, rebuild=True)

    assert public_rows(warehouse) == incremental
