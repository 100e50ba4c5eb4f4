"""Chooses which edit of a repair the feedback is about, and the kind of mistake to call it."""

from sandtutor.execution.traces import CodeFinding
from sandtutor.guest.repair.editing import Edit
from sandtutor.tutor.evidence.experiments import PLAIN_MISTAKES
from sandtutor.tutor.experiments import candidates
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.proposals import Proposals
from sandtutor.tutor.experiments.repair_cell import Candidate
from sandtutor.tutor.experiments.trials import TrialCache

# Kinds of edit for code that is a mistake in any program, even if that edit alone is not the cure.
_ALWAYS_WRONG = ("none_from_method", "incomplete_condition", "compared_with_type", "overwritten_parameter")


class Blame:
    """Judges edits by their effect on the first of the `tests`, which the learner is shown."""

    def __init__(self, trials: TrialCache, proposals: Proposals, tests: list[Probe]) -> None:
        self._trials, self._proposals, self._tests, self._focus = trials, proposals, tests, tests[0]

    def lead(self, repair: Candidate) -> Edit:
        """The edit that most plainly lies behind the failure."""
        trials, focus = self._trials, self._focus
        if not repair[1:]:
            return repair[0]
        before = trials.behaviour((), focus)
        needed = [focus, *(probe for probe in self._tests if not probe.failed)]
        trials.run([(edit,) for edit in repair], [focus])
        spare = trials.passing([candidates.without(repair, edit) for edit in repair], [focus])

        def rank(edit: Edit) -> tuple[object, ...]:
            alone = trials.behaviour((edit,), focus)
            is_new_crash = bool(alone.raised or alone.overran) and not (before.raised or before.overran)
            stands_alone = (
                edit.cost <= 1 or edit.line == before.line or bool(trials.passing([(edit,)], needed))
            )
            return (
                candidates.without(repair, edit) in spare and not focus.accepts(alone),
                # Such an edit may only hand on what the others have worked out.
                edit.kind == "wrong_result" and not stands_alone and not focus.accepts(alone),
                alone is before or is_new_crash,
                edit.kind == "missing_update" and not before.overran,  # Then it only serves another edit.
                edit.line != before.line,
                bool(edit.size) and any(other.line == edit.line and not other.size for other in repair),
                not stands_alone,
                not focus.accepts(alone),
                # Of edits that work only together, the small ones just fit the code to the large one.
                edit.cost if stands_alone else -edit.cost,
                edit.line,
            )

        return min(repair, key=rank)

    def described(self, lead: Edit, repair: Candidate, *, proven: bool) -> Edit:
        """An edit with the truest words for the mistake. Only its kind and place are of use.

        An unlikely edit may work round a plain mistake, or be one of several that rewrite a line.
        """
        if candidates.is_likely(lead) and not repair[1:]:
            return lead
        trials, focus, place = self._trials, self._focus, (lead.file, lead.line)
        for one in self._plain(trials.covered((), focus)):
            if one.kind == "one_turn" and not self._may_need_more_turns(lead):
                continue
            others = tuple(edit for edit in repair if (edit.file, edit.line) != (one.file, one.line))
            is_behind_focus = others != repair and not trials.passing([others], [focus])
            if (is_behind_focus and (lead in others or lead.cost > 1)) or not (
                proven or candidates.is_likely(lead)
            ):
                kind = PLAIN_MISTAKES[one.kind]
                return Edit(kind, one.file, one.line, one.function, "", one.name, 0, 0, (), ())
        if lead.size or lead.cost <= 1:
            return lead
        for edit in self._proposals.general:
            if (edit.file, edit.line) == place and edit.kind in _ALWAYS_WRONG:
                trials.run([(edit,)], [focus])
                if trials.behaviour((edit,), focus) is not trials.behaviour((), focus):
                    return edit
        at_line = [edit for edit in repair if (edit.file, edit.line) == place and not edit.size]
        if at_line[1:] and not candidates.is_likely(lead):
            return next((one for one in self._proposals.rewrites if (one.file, one.line) == place), lead)
        return lead

    def _may_need_more_turns(self, lead: Edit) -> bool:
        """Whether leaving a loop early could explain the failure: not an endless run, or a wrong type."""
        trials, focus = self._trials, self._focus
        is_conversion = lead.kind == "wrong_type" and candidates.is_likely(lead)
        return not (
            trials.behaviour((), focus).overran or (is_conversion and trials.passing([(lead,)], [focus]))
        )

    def suspect(self, covered: set[str]) -> CodeFinding | None:
        """With no repair: an unwritten function that is tested, or a plain mistake in lines that ran."""
        unwritten = (one for one in self._proposals.findings if one.kind == "unwritten")
        stubs = [one for one in unwritten if one.function == self._focus.subject]
        return next(iter(stubs + self._plain(frozenset(covered))), None)

    def _plain(self, covered: frozenset[str]) -> list[CodeFinding]:
        findings = self._proposals.findings
        return [one for one in findings if one.kind in PLAIN_MISTAKES and f"{one.file}:{one.line}" in covered]
