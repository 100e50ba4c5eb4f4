import re

import pytest


@pytest.mark.points(2)
def test_the_game_can_be_won(play):
    number, _, _ = play(seed=1)
    assert 1 <= number <= 100


def test_it_counts_the_guesses(play):
    _, count, last_words = play(seed=2)
    assert str(count) in re.findall(r"\d+", last_words), (
        f"It took {count} guesses, and the game should say so."
    )
