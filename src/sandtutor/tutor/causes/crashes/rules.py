"""The list of rules for each type of exception, in the order in which they are tried."""

from collections.abc import Callable

from sandtutor.tutor.causes.crashes import (
    attributes,
    calls,
    containers,
    conversions,
    general,
    lookups,
    names,
    nones,
    operators,
    scopes,
    turtles,
)
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis
from sandtutor.tutor.evidence import Evidence, RaisedException

_RULES: dict[str, tuple[Callable[[CrashContext], Diagnosis | None], ...]] = {
    "AssertionError": (general.assertion_failed,),
    "AttributeError": (
        calls.class_for_object,
        nones.none_used,
        calls.not_called,
        attributes.misspelt_init,
        attributes.not_stored,
        attributes.method_of_other_type,
        attributes.misspelt_attribute,
        attributes.no_such_attribute,
    ),
    "EOFError": (general.end_of_input,),
    "ImportError": (general.missing_in_module,),
    "IndexError": (
        lookups.item_as_index,
        lookups.shrank_in_loop,
        lookups.empty_sequence,
        lookups.index_past_end,
        conversions.wrong_format,
    ),
    "KeyError": (lookups.missing_key,),
    "NameError": (
        scopes.missing_self,
        names.other_language_name,
        names.missing_import,
        names.misspelt_name,
        scopes.no_value_yet,
        scopes.name_out_of_scope,
        names.missing_quotes,
        names.unknown_name,
    ),
    "RuntimeError": (containers.changed_size_in_loop,),
    "TurtleGraphicsError": (turtles.bad_colour,),
    "TypeError": (
        calls.class_for_object,
        calls.shadowed_builtin,
        nones.none_used,
        attributes.misspelt_init,
        calls.wrong_argument_count,
        calls.unfit_for_test,
        calls.unknown_keyword,
        calls.wrong_brackets,
        calls.not_called,
        calls.not_callable,
        lookups.item_as_index,
        conversions.text_not_number,
        conversions.number_in_text,
        conversions.float_as_index,
        containers.collection_for_number,
        containers.unchangeable_value,
        containers.unhashable,
        containers.wrong_unpacking,
        containers.not_iterable,
        containers.not_subscriptable,
        lookups.wrong_index_type,
        conversions.wrong_format,
        operators.item_for_list,
        operators.unlike_types,
        operators.mixed_items,
        calls.wrong_argument_type,
    ),
    "UnboundLocalError": (
        scopes.missing_self,
        scopes.unbound_local,
        names.misspelt_name,
        scopes.no_value_yet,
    ),
    "ValueError": (
        conversions.not_a_number,
        conversions.text_not_number,
        containers.wrong_unpacking,
        lookups.value_not_in_list,
        lookups.empty_sequence,
        operators.math_domain,
        conversions.wrong_format,
    ),
    "ZeroDivisionError": (operators.division_by_zero,),
}


def first_match(evidence: Evidence, raised: RaisedException) -> Diagnosis:
    """The diagnosis of the first rule that fits, or else a general one."""
    crash = CrashContext(evidence, raised)
    if crash.form == "raise":
        return general.raised_on_purpose(crash)
    found = filter(None, (rule(crash) for rule in _RULES.get(crash.type, ())))
    return next(found, None) or general.fallback(crash)
