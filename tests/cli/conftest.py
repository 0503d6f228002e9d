import json
import sys
from dataclasses import dataclass

import pytest

from building import built
from trainhouse.cli import main

HEADER = "epoch,train_loss,val_acc,epoch_seconds,width,note\n"
LAB = {
    "sweep/cheap.csv": HEADER + "1,0.9,80.0,1800,64,=1+1\n2,0.6,93.1,1800,64,=1+1\n3,0.5,92.0,1800,64,=1+1\n",
    "sweep/cheap_v2.csv": HEADER + "1,0.8,70.0,900,128,=1+1\n2,0.7,90.0,900,128,=1+1\n3,0.4,95.0,900,128,=1+1\n",
    "sweep/guessed.csv": HEADER + "1,1.9,40.0,60,32,x\n2,1.6,50.0,60,32,x\n3,1.5,60.0,60,32,x\n",
    "sweep/unpriced.csv": HEADER + "1,1.1,94.0,3600,16,x\n2,1.0,94.5,3600,16,x\n3,0.95,94.2,3600,16,x\n",
    "other/untimed.csv": "epoch,train_loss,val_loss\n1,2.5,2.6\n2,2.2,2.4\n3,nan,2.3\n4,nan,nan\n",
    "broken.log.gz": b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 9,
    "notes.txt": "Remember the milk.\n",
    "trainhouse.toml": """
        [[run]]
        match = "*/cheap.csv"
        usd_per_hour = 2.0
        [[run]]
        match = "*/cheap_v2.csv"
        usd_per_hour = 16.0
        owner = "user1"
        [[run]]
        match = "*/guessed.csv"
        accelerator = "a100"
        [[run]]
        match = "*/unpriced.csv"
        accelerator_count = 4
    """,
}


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        """Strictly: NaN is no JSON."""
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} in JSON"))


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return built(tmp_path_factory.mktemp("lab"), LAB)


@pytest.fixture
def command(monkeypatch, capsys):
    """The command line in this process, 80 columns wide."""
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["trainhouse", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def ask(command, lab):
    """A command on the lab's warehouse."""
    return lambda *arguments: command(*arguments, "--warehouse", lab)
