import pytest
from account import Account


def test_withdrawing_everything(account):
    account.withdraw(30)
    assert account.balance == 0


@pytest.mark.points(2)
def test_accounts_sort_by_balance(account):
    assert [str(one) for one in sorted([account, Account("Zed")])] == ["Zed: 0", "Ada: 30"]
