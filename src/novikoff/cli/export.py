"""novikoff export"""

from pathlib import Path

from novikoff.cli.option_groups import JSON, argument, option, switch
from novikoff.util.language import _


def export(
    model: Path = argument("A model from `fit -o`.", "MODEL"),
    output: Path = option("The file to write.", "-o --output FILE.onnx"),
    float32: bool = switch("Work in float32, for runtimes with no float64."),
    as_json: bool = JSON,
) -> None:
    """Write a model as an ONNX graph, with the preparation of its columns."""
    from novikoff.model import export
    from novikoff.show import console
    from novikoff.util.facts import Fact
    from novikoff.util.wording import listed

    graph = export.export(model, output, float32=float32)
    facts = [Fact(**graph)]
    for role, ports in [(_("Input"), graph["inputs"]), (_("Output"), graph["outputs"])]:
        for port in ports:
            shape = ", ".join(map(str, port["shape"]))
            columns = f" ({listed(port['columns'])})" if port.get("columns") else ""
            facts.append(Fact(role, f"{port['name']}: {port['type']} [{shape}]{columns}"))
    console.tell(facts, as_json)
    console.wrote(output)
