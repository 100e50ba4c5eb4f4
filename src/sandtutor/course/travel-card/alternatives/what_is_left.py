class Card:
    def __init__(self):
        self.balance = 0

    def top_up(self, amount):
        self.balance += amount

    def pay(self, fare):
        left = self.balance - fare
        if left < 0:
            raise ValueError("not enough on the card")
        self.balance = left
