import pytest
from account import Account, OverdraftError


def test_a_new_account_is_empty():
    assert Account("Ada").balance == 0


def test_withdrawing(account):
    account.withdraw(10)
    assert account.balance == 20


def test_withdrawing_too_much(account):
    with pytest.raises(OverdraftError):
        account.withdraw(31)
    assert account.balance == 30


@pytest.mark.parametrize("amount", [0, -5])
def test_a_deposit_must_be_above_zero(account, amount):
    with pytest.raises(ValueError):  # noqa: PT011 (the task leaves the message to the learner)
        account.deposit(amount)


def test_as_text(account):
    assert str(account) == "Ada: 30"
