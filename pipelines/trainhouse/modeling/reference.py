"""Render docs/tables.md from the models' YAML: `python -m trainhouse.modeling.reference > docs/tables.md`."""

from trainhouse.modeling.models import PUBLIC_LAYERS, Model, load_models

INTRODUCTION = """\
# Tables

<!-- Made by `make docs` from the YAML files in sql/. Edit those. -->

All are in the default schema, and carry these descriptions as comments. Unknown is NULL, never 0.
[Definitions](definitions.md) says how the figures are worked out. The schema `internal` is not for use.
"""
HEADINGS = {"marts": "Dimensions and facts", "metrics": "Answers"}


def render() -> str:
    models = sorted(load_models().values(), key=lambda model: model.name)
    layers = {layer: [model for model in models if model.layer == layer] for layer in PUBLIC_LAYERS}
    contents = [
        f"**{HEADINGS[layer]}:** " + ", ".join(f"[{model.name}](#{model.name})" for model in members) + "\n"
        for layer, members in layers.items()
    ]
    return "\n".join([INTRODUCTION, *contents, *(_section(model) for members in layers.values() for model in members)])


def _section(model: Model) -> str:
    call = f"A table macro: `{model.name}({', '.join(model.parameters)})`. " if model.parameters else ""
    key = f" Key: `{', '.join(model.key)}`." if model.key else ""
    rows = "".join(
        f"| `{name}` | {' '.join(text.split()).replace('|', '/')} |\n" for name, text in model.columns.items()
    )
    about = f"{call}{model.description.strip()} {model.grain}{key}"
    return f"## {model.name}\n\n{about}\n\n| column | meaning |\n|---|---|\n{rows}"


if __name__ == "__main__":
    print(render(), end="")
