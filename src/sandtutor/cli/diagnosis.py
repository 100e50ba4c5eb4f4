"""What `doctor` prints."""

import click

from sandtutor.cli.screens import paragraph, styled, verdict
from sandtutor.doctor import Diagnosis
from sandtutor.text import printable


def show_diagnosis(diagnosis: Diagnosis) -> None:
    blocks = [diagnosis.system]
    if diagnosis.problem:
        headline, *details = diagnosis.problem.split("\n")
        blocks += [verdict(headline, good=False), *map(paragraph, details)]
    else:
        blocks[0] += f"\nBack end: {diagnosis.backend}. Layers: {', '.join(diagnosis.layers)}."
        blocks.append(_table(diagnosis))
        blocks += [paragraph(f"No {layer}. {why}", first="! ") for layer, why in diagnosis.missing.items()]
        blocks += [paragraph(caveat, first="! ") for caveat in diagnosis.caveats]
        failed = sum(not trial.held for trial in diagnosis.threats)
        total = len(diagnosis.threats)
        summary = f"The sandbox held against all {total} threats."
        if failed:
            summary = f"{failed} of {total} threats were not seen to be held. Run no one else's code here."
        blocks.append(verdict(summary, good=diagnosis.ok))
    click.echo("\n\n".join(blocks))


def _table(diagnosis: Diagnosis) -> str:
    width = max(len(trial.threat) for trial in diagnosis.threats)
    rows = [styled(f"    {'A program tried to':{width}}  Held by", None, bold=True)]
    for trial in diagnosis.threats:
        mark = styled("✓", "green") if trial.held else styled("✗", "red", bold=True)
        rows.append(f"  {mark} {trial.threat:{width}}  {trial.layer or 'nothing: ' + printable(trial.seen)}")
    return "\n".join(rows)
