"""`sandtutor doctor`: show which back ends are available, and which threats the sandbox held against."""

import sys
from typing import Any

import click

from sandtutor.cli import model_settings, settings
from sandtutor.cli.display import paragraph, print_json, styled, verdict
from sandtutor.cli.model_chat import waiting
from sandtutor.doctor import DoctorReport, examine
from sandtutor.errors import UsageError
from sandtutor.sandbox.names import BackendName
from sandtutor.text import printable
from sandtutor.tutor.model.checkup import Checkup, check_up


@click.command(cls=settings.ConfigurableCommand)
@settings.json_option
@model_settings.options
@settings.backend_option
def doctor(as_json: bool, backend: BackendName, **values: Any) -> None:
    """Test the sandbox on this machine.

    It runs programs that try to break out, and shows which layer stopped each. With --model, it also checks
    that the model answers.
    """
    report = examine(backend)
    if not as_json:
        _show_report(report)
    checkup = _check_model(values) if values["model"] else None
    if as_json:
        print_json({**report.to_dict(), "model": checkup and checkup.to_dict()})
    elif checkup:
        _show_checkup(checkup)
    sys.exit(3 if not report.ok else 1 if checkup and not checkup.ok else 0)


def _show_report(report: DoctorReport) -> None:
    blocks = [report.system, _list_backends(report)]
    if report.problem:
        headline, *details = report.problem.split("\n")
        blocks += [verdict(headline, good=False), *map(paragraph, details)]
    else:
        blocks.append(f"Back end: {report.backend}. Layers: {', '.join(report.layers)}.")
        blocks.append(_threat_table(report))
        blocks += [paragraph(f"No {layer}. {why}", first="! ") for layer, why in report.missing.items()]
        blocks += [paragraph(caveat, first="! ") for caveat in report.caveats]
        failed = sum(not trial.held for trial in report.threats)
        total = len(report.threats)
        summary = f"The sandbox held against all {total} threats."
        if failed:
            summary = f"{failed} of {total} threats were not seen to be held. Run no one else's code here."
        blocks.append(verdict(summary, good=report.ok))
    click.echo("\n\n".join(blocks))


def _list_backends(report: DoctorReport) -> str:
    rows = []
    for offer in report.backends:
        detail = f"ready: {offer.detail}" if offer.ready else offer.detail.partition("\n")[0]
        rows.append(paragraph(detail, " " * 15, f"  {'✓' if offer.ready else '-'} {offer.name:11}"))
    return "\n".join(rows)


def _threat_table(report: DoctorReport) -> str:
    width = max(len(trial.threat) for trial in report.threats)
    rows = [styled(f"    {'A program tried to':{width}}  Held by", None, bold=True)]
    for trial in report.threats:
        sign = styled("✓", "green") if trial.held else styled("✗", "red", bold=True)
        rows.append(f"  {sign} {trial.threat:{width}}  {trial.layer or 'nothing: ' + printable(trial.seen)}")
    return "\n".join(rows)


def _check_model(values: dict[str, Any]) -> Checkup:
    """Check that the model answers. Bad model settings give a failed Checkup, not an error."""
    name = values["model"]
    try:
        model = model_settings.pop_model(values)
    except UsageError as error:
        return Checkup(name=name, ok=False, reason="settings", problem=str(error))
    assert model
    with waiting(f"Asking {model.name}."):
        return check_up(model)


def _show_checkup(checkup: Checkup) -> None:
    summary = f"The model {checkup.name} cannot be used. All else works without it."
    notes = [checkup.problem, checkup.detail and f"In more detail: {checkup.detail}"]
    if checkup.ok:
        summary = f"The model {checkup.name} answered in {checkup.seconds:g} s, at {checkup.url}."
        notes = [None if checkup.local else "Remote models are allowed, so programs may leave this machine."]
    blocks = [verdict(summary, good=checkup.ok), *(paragraph(note) for note in notes if note)]
    click.echo("\n" + "\n\n".join(blocks))
