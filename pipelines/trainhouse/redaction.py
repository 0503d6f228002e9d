"""Remove credentials and e-mail addresses from text before it is stored.

Every pattern either starts at a fixed word or is anchored at the start of a run of its own characters, so the time
is linear in the length of the text.
"""

import re

REDACTED = "[redacted]"

# "token" alone is also the unit of language models, so it is a secret only after one of these words.
TOKEN_OWNERS = (
    "access|auth|api|bearer|bot|ci|comet|git|github|gitlab|gh|hf|hub|huggingface|id|job|mlflow|neptune|oauth|"
    "personal|private|refresh|secret|security|service|session|slack|telegram|tracking|user|vault|wandb"
)
KEY_OWNERS = "access|account|api|auth|client|comet|encryption|hf|license|openai|private|secret|ssh|storage|wandb"
SECRET_NAME = (
    rf"(?<![a-z])(?:{TOKEN_OWNERS})[_. -]?token|(?:{KEY_OWNERS})[_. -]?key(?:[_-]?id)?"
    r"|secret|passw(?:or)?d|passphrase|credentials?|authorization|webhook(?:[_-]?url)?"
)
SECRET_PARAMETER = re.compile(rf"(?:{SECRET_NAME})$", re.IGNORECASE)
# A bare `token` may be a flag, a word or a credential; only the last is long and has digits.
AMBIGUOUS_PARAMETER = re.compile(r"(?:token|key|auth)$", re.IGNORECASE)
OPAQUE = r"(?=[A-Za-z_+=-]{0,200}\d)[A-Za-z0-9_+=-]{20,}"
NOT_SET = r"(?:none|null|true|false|<\w{1,40}>|\[redacted\])"
UNSET_VALUE = re.compile(f"{NOT_SET}?", re.IGNORECASE)
VALUE = r"""(?:"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|[^\s"',;&)}]+)"""

# Group 1 of each pattern is the context, which stays.
SECRETS = (
    re.compile(r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"),
    re.compile(r"(://)(?:[^\s/:@]{0,256}:[^\s/]{1,1024}|[^\s/:@]{1,256})(?=@)"),
    re.compile(r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]+"),
    re.compile(r"\b((?:Bearer|Basic) )(?=[A-Za-z._~+/-]{0,200}[\d=])[\w.~+/=-]{12,}"),
    re.compile(
        r"()(?<![\w-])(?:hf_[A-Za-z0-9]{20,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
        r"|sk-(?=[A-Za-z_-]{0,200}\d)[\w-]{20,}|xox[abprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}"
        r"|wandb_v1_\w{20,}|dapi[0-9a-f]{32}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
    ),
    re.compile(r"([?&](?:sig|signature|x-amz-signature|x-goog-signature|token|key)=)[^\s&\"']+", re.IGNORECASE),
    re.compile(
        rf"""((?:{SECRET_NAME})["']?(?: {{0,40}}[=:] {{0,40}}| \.{{3,80}} )(?:(?:bearer|basic|token) )?"""
        rf"""|(?<![\w-])--[\w-]{{0,40}}(?:{SECRET_NAME}) (?!-))"""
        rf"""(?!["']?{NOT_SET}(?!\w)|(?:bearer|basic|token) |\s){VALUE}""",
        re.IGNORECASE,
    ),
    re.compile(rf"""((?:token|\bkey|wandb login(?: --relogin)?)["']?[=: ]{{1,4}}["']?)(?!store_){OPAQUE}""", re.I),
    # The last label must be letters, which spares Acc@1, mAP@0.5 and the like.
    re.compile(
        r"()(?<![\w.+-])[\w.+-]{1,64}@(?!\d+[x.])(?:[A-Za-z0-9-]{1,63}\.){1,8}"
        r"(?!(?:pth?|ckpt|bin|json|ya?ml|csv|txt|log|py|png)\b)[A-Za-z]{2,24}\b"
    ),
)
MAY_HOLD_A_SECRET = re.compile(
    r"@|key|token|secret|passw|passphrase|credential|auth|hook|sig|bearer|basic|login|hf_|gh[pousr]_|_pat_|glpat|sk-"
    r"|xox|akia|asia|aiza|wandb_v1|dapi|eyj"
)


def redact(text: str) -> str:
    if MAY_HOLD_A_SECRET.search(text.lower()):
        for secret in SECRETS:
            text = secret.sub(rf"\1{REDACTED}", text)
    return text


def redact_parameter(name: str, value: str) -> str:
    """A parameter's value, or the mark in its place when the name says that it is a credential."""
    if SECRET_PARAMETER.search(name) and not UNSET_VALUE.fullmatch(value):
        return REDACTED
    if AMBIGUOUS_PARAMETER.search(name) and re.fullmatch(OPAQUE, value):
        return REDACTED
    return redact(value)
