import pytest

from trainhouse.redaction import redact, redact_parameter

MADE_UP = "a1B2" * 9


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        (f"logged in with hf_{MADE_UP}.", "logged in with [redacted]."),
        (f"export WANDB_API_KEY={MADE_UP} && run", "export WANDB_API_KEY=[redacted] && run"),
        (f"wandb login {MADE_UP}", "wandb login [redacted]"),
        ("train.py --hub_token abc --lr 0.1", "train.py --hub_token [redacted] --lr 0.1"),
        ("{'db_password': 'two words', 'lr': 1}", "{'db_password': [redacted], 'lr': 1}"),
        ("postgresql://user1:p@ss@host1/db", "postgresql://[redacted]@host1/db"),
        ("https://host1/data?sig=abc%3D&v=2", "https://host1/data?sig=[redacted]&v=2"),
        (f"Authorization: Bearer {MADE_UP}", "Authorization: Bearer [redacted]"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- end", "[redacted] end"),
        ("mail user1@example.org on failure", "mail [redacted] on failure"),
    ],
)
def test_a_secret_is_removed_and_its_context_stays(text, clean):
    assert redact(text) == clean
    assert redact(clean) == clean


@pytest.mark.parametrize(
    "text",
    [
        "Acc@1 76.1 mAP@0.5:0.95 0.4 recall@10.best model@best.pt",
        "max_tokens=4096, pad_token='<pad>', eos_token: </s>, hub_token=None, use_auth_token=False",
        "Added key: store_based_barrier_key:319 to store for rank: 224",
        "commit 0123456789abcdef0123456789abcdef01234567 of task-specific-finetuning-with-adapters-2",
    ],
)
def test_training_words_that_resemble_secrets_are_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("name", "value", "stored"),
    [
        ("env.AWS_SECRET_ACCESS_KEY", "abc", "[redacted]"),
        ("hub_token", "abc", "[redacted]"),
        ("token", MADE_UP, "[redacted]"),
        ("notify", "user1@example.org", "[redacted]"),
        ("hub_token", "None", "None"),
        ("max_tokens", "4096", "4096"),
        ("pad_token", "<|endoftext|>", "<|endoftext|>"),
        ("invalid_token", "<unk>x", "<unk>x"),
        ("metric_key", "accuracy", "accuracy"),
    ],
)
def test_a_parameter_is_judged_by_its_name_and_value(name, value, stored):
    assert redact_parameter(name, value) == stored
