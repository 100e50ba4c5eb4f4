import pytest
from account import Account


@pytest.fixture
def account():
    account = Account("Ada")
    account.deposit(30)
    return account
