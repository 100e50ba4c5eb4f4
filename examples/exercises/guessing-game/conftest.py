import pytest


@pytest.fixture
def play(program):
    """Plays by halving, so it does not matter how the program draws its number."""

    def one_game(seed):
        game = program(seed=seed)
        low, high, count = 1, 100, 0
        while low <= high:
            guess, count = (low + high) // 2, count + 1
            reply = game.send(guess).lower()
            if "correct" in reply:
                assert not game.running, "The game should end after the right guess."
                return guess, count, reply
            assert "too low" in reply or "too high" in reply, "Say Too low, Too high or Correct."
            low, high = (guess + 1, high) if "too low" in reply else (low, guess - 1)
        pytest.fail("No number from 1 to 100 fits the game's answers.")

    return one_game
