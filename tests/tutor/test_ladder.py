"""The three hints for each kind of mistake in a program's logic."""

import re

from sandtutor.tutor.causes import mistakes

# What a program can have before its author has met functions, loops or lists.
FIRST_MISTAKES = """
and_or boundary branch_order comparison_for_assignment discarded_result extra_branch extra_call extra_condition
extra_line extra_output flipped_condition incomplete_condition indented_too_far late_check letter_case
line_ending lost_value missing_branch missing_brackets missing_f_prefix missing_start not_indented_enough
off_by_one output_format printed_spaces quoted_name quoted_value separate_ifs skipped_branch swapped_calls
swapped_values text_for_number text_not_number unknown_name wrong_comparison wrong_division wrong_function
wrong_name wrong_number wrong_operator wrong_order wrong_value
""".split()  # noqa: SIM905


def test_each_kind_has_three_different_hints_that_can_be_filled_in():
    for kind, hints in mistakes.table().items():
        assert hints.keys() == {"idea", "kind", "change"}, kind
        filled = {text.format(where="w", part="p", name="n", function="f") for text in hints.values()}
        assert len(filled) == 3, kind


def test_the_first_mistakes_are_told_without_later_concepts():
    for kind in FIRST_MISTAKES:
        words = " ".join(mistakes.table()[kind].values())
        assert not re.search(r"(?i)function|loop|list|collection|type\b|method", words), kind
