class OverdraftError(Exception):
    pass


class Account:
    def __init__(self, owner):
        self.owner = owner
        self.balance = 0

    def deposit(self, amount):
        if amount <= 0:
            raise ValueError("the amount must be above 0")
        self.balance += amount

    def withdraw(self, amount):
        if amount > self.balance:
            raise OverdraftError(f"{self.owner} has only {self.balance}")
        self.balance -= amount

    def __str__(self):
        return f"{self.owner}: {self.balance}"

    def __lt__(self, other):
        return self.balance < other.balance
