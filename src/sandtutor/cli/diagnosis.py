"""What `doctor` prints."""

from typing import Any

import click

from sandtutor.cli import model_settings
from sandtutor.cli.screens import paragraph, styled, verdict
from sandtutor.cli.talking import waiting
from sandtutor.doctor import DoctorReport
from sandtutor.errors import UsageError
from sandtutor.text import printable
from sandtutor.tutor.model.checkup import Checkup, check_up


def show_diagnosis(diagnosis: DoctorReport) -> None:
    blocks = [diagnosis.system, _offers(diagnosis)]
    if diagnosis.problem:
        headline, *details = diagnosis.problem.split("\n")
        blocks += [verdict(headline, good=False), *map(paragraph, details)]
    else:
        blocks.append(f"Back end: {diagnosis.backend}. Layers: {', '.join(diagnosis.layers)}.")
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


def _offers(diagnosis: DoctorReport) -> str:
    rows = []
    for offer in diagnosis.backends:
        detail = f"ready: {offer.detail}" if offer.ready else offer.detail.partition("\n")[0]
        rows.append(paragraph(detail, " " * 15, f"  {'✓' if offer.ready else '-'} {offer.name:11}"))
    return "\n".join(rows)


def _table(diagnosis: DoctorReport) -> str:
    width = max(len(trial.threat) for trial in diagnosis.threats)
    rows = [styled(f"    {'A program tried to':{width}}  Held by", None, bold=True)]
    for trial in diagnosis.threats:
        mark = styled("✓", "green") if trial.held else styled("✗", "red", bold=True)
        rows.append(f"  {mark} {trial.threat:{width}}  {trial.layer or 'nothing: ' + printable(trial.seen)}")
    return "\n".join(rows)


def try_model(chosen: dict[str, Any]) -> Checkup:
    name = chosen["model"]
    try:
        model = model_settings.take(chosen)
    except UsageError as error:
        return Checkup(name=name, ok=False, reason="settings", problem=str(error))
    assert model
    with waiting(f"Asking {model.name}."):
        return check_up(model)


def show_checkup(checkup: Checkup) -> None:
    summary = f"The model {checkup.name} cannot be used. All else works without it."
    notes = [checkup.problem, checkup.detail and f"In more detail: {checkup.detail}"]
    if checkup.ok:
        summary = f"The model {checkup.name} answered in {checkup.seconds:g} s, at {checkup.url}."
        notes = [None if checkup.local else "Remote models are allowed, so programs may leave this machine."]
    blocks = [verdict(summary, good=checkup.ok), *(paragraph(note) for note in notes if note)]
    click.echo("\n" + "\n\n".join(blocks))
