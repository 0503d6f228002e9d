import pytest

from samples import read_text
from trainhouse.formats.reading.parameters import facts_from_parameters, flatten_parameters


def facts(**settings):
    return facts_from_parameters(flatten_parameters(settings))


def test_nested_settings_are_flattened_to_text():
    settings = {"optim": {"lr": 0.001, "betas": [0.9, 0.95]}, "amp": True, "name": "a", "resume": None}

    assert flatten_parameters(settings) == {
        "optim.lr": "0.001",
        "optim.betas": "[0.9, 0.95]",
        "amp": "true",
        "name": "a",
        "resume": "null",
    }


@pytest.mark.parametrize(
    ("settings", "precision"),
    [
        ({"bf16": True, "fp16": False, "tf32": True}, "bf16"),
        ({"bf16": False, "fp16": False}, "fp32"),
        ({"bf16": False, "fp16": False, "tf32": True}, "tf32"),
        ({"bf16": False, "fp16": False, "deepspeed": "zero2.json"}, None),
        ({"fp16": {"enabled": True}}, "fp16"),
        ({"trainer": {"precision": "16-mixed"}}, "fp16"),
        ({"bf16": True, "fp8": "hybrid"}, "fp8"),
        ({"bf16": True, "fp8": None, "fp8_recipe": "delayed"}, "bf16"),
        ({"bfloat16_enabled": True, "amp_enabled": False}, "bf16"),
        ({"precision": 64}, "fp64"),
        ({"precision": 0.1632}, None),
        ({"amp": True}, "amp"),
        ({"amp": True, "amp_dtype": "bfloat16"}, "bf16"),
        ({"dtype": "torch.float32"}, "fp32"),
        ({"lr": 0.1}, None),
    ],
)
def test_precision_follows_the_usual_switches(settings, precision):
    assert facts(**settings).precision == precision


@pytest.mark.parametrize(
    ("settings", "whole", "per_device"),
    [
        ({"per_device_train_batch_size": 4, "gradient_accumulation_steps": 8}, None, 32),
        ({"batch_size": 256, "world_size": 8}, None, None),
        ({"batch_size": 256, "world_size": 1}, None, 256),
        ({"global_batch_size": 1024, "micro_batch_size": 2}, 1024, None),
        ({"train_batch_size": 64, "train_micro_batch_size_per_gpu": 2}, 64, None),
        ({"total_batch_size": 96}, 96, None),
        ({"total_batch_size": 65536, "max_seq_len": 1024}, None, None),
        ({"batch": 16, "imgsz": 640}, 16, None),
    ],
)
def test_a_batch_size_is_taken_only_when_it_is_clear_whose_it_is(settings, whole, per_device):
    assert (facts(**settings).batch_size, facts(**settings).device_batch_size) == (whole, per_device)


@pytest.mark.parametrize(
    ("settings", "devices"),
    [
        ({"gpu_ids": [0, 1, 2]}, 3),
        ({"n_gpus_per_node": 8, "nnodes": 2}, 16),
        ({"accelerator": "gpu", "devices": 4}, 4),
        ({"devices": "0,1,2,3", "use_multi_gpu": False}, None),
        ({"gpus": 3}, None),
    ],
)
def test_devices_are_counted_from_lists_and_counts_but_not_from_an_index(settings, devices):
    assert facts(**settings).devices_seen == devices


def test_a_fact_from_a_settings_file_has_its_line():
    _, reading = read_text("lr: 0.1\nfp16: false\nbf16_full_eval: true\nbf16: true\nglobal_batch_size: 64\n")

    assert {one.figure: one.line for one in reading.sidecars[0].facts.evidence} == {"precision": 4, "batch_size": 5}


def test_max_steps_overrules_the_trainers_epochs_unless_it_is_the_placeholder():
    by_steps, by_epochs = facts(max_steps=500, num_train_epochs=3), facts(max_steps=-1, num_train_epochs=3)

    assert (by_steps.planned_steps, by_steps.planned_epochs) == (500, None)
    assert (by_epochs.planned_steps, by_epochs.planned_epochs) == (None, 3)


def test_a_schedulers_epochs_are_not_the_runs():
    assert facts(lr_scheduler={"max_epochs": 5}).planned_epochs is None


def test_a_settings_file_is_a_sidecar_of_its_folder_and_no_run():
    name, reading = read_text('{"model": "vit_b", "epochs": 90, "lr": 0.003, "seed": 1}', "/logs/a/args.json")
    (sidecar,) = reading.sidecars

    assert (name, reading.segments, sidecar.folder) == ("hyperparameters", [], "/logs/a")
    assert (sidecar.facts.model, sidecar.facts.planned_epochs, sidecar.facts.seed) == ("vit_b", 90, "1")


def test_python_tags_in_yaml_are_never_evaluated(tmp_path):
    _, reading = read_text(f"lr: 0.1\nepochs: 3\nhook: !!python/object/apply:os.mkdir\n- {tmp_path}/made\n")

    assert reading.sidecars[0].parameters["hook"] == f'["{tmp_path}/made"]'
    assert list(tmp_path.iterdir()) == []


def test_yaml_aliases_cannot_multiply_without_bound():
    levels = [f"k{n}: &k{n} {{" + ", ".join(f"m{m}: *k{n - 1}" for m in range(9)) + "}" for n in range(1, 30)]

    _, reading = read_text("lr: 0.1\nepochs: 3\nk0: &k0 [1]\n" + "\n".join(levels))

    assert 2 < len(reading.sidecars[0].parameters) <= 5000


@pytest.mark.parametrize(
    "text",
    [
        "lr: 0.1\nepochs: 2\nepoch: 1\nloss: 0.5\nepoch: 2\nloss: 0.4\n",
        "lr: 0.1\nepochs: 2\nepoch_1: loss 0.5\nepoch_2: loss 0.4\n",
        '{"lr": 0.1, "epochs": 2, "train_loss": [0.5, 0.4]}',
        "lr: 0.1\nepochs: 2\nlayers: " + "[" * 50_000,
    ],
    ids=["repeated keys", "printed lines", "history", "deep nesting"],
)
def test_other_files_with_settings_in_them_are_left_alone(text):
    assert read_text(text)[0] != "hyperparameters"


@pytest.mark.parametrize(("name", "format_"), [("hparams.yaml", "hyperparameters"), ("notes.yaml", None)])
def test_one_setting_is_enough_only_in_a_trackers_file(name, format_):
    assert read_text("lr: 0.1\n", f"/logs/{name}")[0] == format_


def test_a_time_above_the_settings_dates_them():
    _, reading = read_text("2026-03-02-10:15:00\n\nlr: 0.1\nbatch_size: 16\nepochs: 30\nseed: 1\n", "/logs/config.txt")

    assert str(reading.sidecars[0].facts.dated_at) == "2026-03-02 10:15:00"
