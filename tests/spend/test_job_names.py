import pytest

from trainhouse.matching.job_names import Evidence, job_ids_in

CERTAIN, LIKELY, POSSIBLE = Evidence


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("resnet/slurm-48101.out", [("48101", CERTAIN)]),
        ("slurm-7.out.gz", [("7", CERTAIN)]),
        ("slurm-48203_1.out", [("48203_1", CERTAIN), ("48203", CERTAIN)]),
        ("train.sh.o48101", [("48101", CERTAIN)]),
        ("resnet50-48101.out", [("48101", LIKELY)]),
        ("4810.err", [("4810", LIKELY)]),
        ("sweep_48203_01.out", [("48203_1", LIKELY), ("48203", LIKELY)]),
        ("vit-16-b-48101.log", [("48101", LIKELY), ("16", POSSIBLE)]),
        ("lightning_logs/version_48101/metrics.csv", [("48101", LIKELY)]),
        ("train_20260331.log", [("20260331", POSSIBLE)]),
        ("train_seed_12345.log", []),
        ("decay0.12345.log", []),
        ("checkpoint-50000/trainer_state.json", []),
        ("events.out.tfevents.1774987200.host1.48101.0", []),
    ],
)
def test_a_path_offers_its_job_ids_likeliest_first(path, expected):
    assert job_ids_in(path) == expected
