"""Writes docs/algorithms.md from the algorithms' own definitions."""

from tests.qgis_session import REPOSITORY, start

PAGE = REPOSITORY / "docs/algorithms.md"
OPENING = """# Algorithms and parameters

In a script an algorithm's id is `neural_landcover:` and the id below. Give a choice by its number,
and repeat a parameter for several values, as in `BANDS=1 BANDS=4`. A parameter is described where
it first appears. See also [Rasters and limits](inputs.md) and [Outputs](outputs.md).

`make reference` writes this page from the code.
"""


def default(parameter):
    if parameter.isDestination():
        return "temporary" if parameter.createByDefault() else "not made"
    if parameter.defaultValue() is not None:
        return f"{parameter.defaultValue():g}"
    return "none" if parameter.flags() & parameter.Flag.FlagOptional else "required"


def row(parameter):
    meaning = parameter.help()
    if parameter.type() == "enum":
        meaning += " " + "; ".join(f"{at} = {name}" for at, name in enumerate(parameter.options()))
    label = parameter.description() + " (output)" * parameter.isDestination()
    return f"| `{parameter.name()}` | {label} | {default(parameter)} | {meaning} |"


def page():
    start()
    from neural_landcover.algorithms.provider import GROUPS

    parts, seen = [OPENING], set()
    for kind in (each for kinds in GROUPS.values() for each in kinds):
        algorithm = kind().create()
        rows = {each.name(): row(each) for each in algorithm.parameterDefinitions()}
        parts.append(f"## `{algorithm.name()}`: {algorithm.displayName()}\n")
        parts += [f"{paragraph}\n" for paragraph in algorithm.shortHelpString().splitlines()]
        if repeated := [f"`{name}`" for name, line in rows.items() if line in seen]:
            parts.append(f"As above: {', '.join(repeated)}.\n")
        if new := [line for line in rows.values() if line not in seen]:
            parts.append(
                "\n".join(["| Id | Label | Default | Meaning |", "|---|---|---|---|", *new, ""])
            )
        if kind.numbers:
            parts.append(f"Number outputs: {', '.join(f'`{n}`' for n in kind.numbers)}.\n")
        seen.update(new)
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
