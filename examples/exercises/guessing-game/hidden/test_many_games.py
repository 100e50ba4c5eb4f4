def test_the_number_changes_from_game_to_game(play):
    assert len({play(seed)[0] for seed in range(10)}) > 3
