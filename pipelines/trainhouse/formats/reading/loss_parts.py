"""The words that name one of a training's several losses, and not a model or a setting."""

from itertools import pairwise

from trainhouse.vocabulary import words

PARTS = {
    *("g", "d", "gen", "disc", "generator", "discriminator", "adv", "actor", "critic", "policy", "value"),
    *("rec", "recon", "reconstruction", "kl", "kld", "content", "style", "cycle", "cls", "box", "reg", "total"),
}


def parts_of_a_loss(name: str) -> list[str]:
    """`g` of `g_loss` and of `loss_g`."""
    neighbours = (pair for pair in pairwise(words(name)) if any(word.kind == "loss" for word in pair))
    return [word.text for pair in neighbours for word in pair if word.text in PARTS]
