class Card:
    def __init__(self):
        self.balance = 0

    def top_up(self, amount):
        self.balance = self.balance + amount

    def pay(self, fare):
        if self.balance >= fare:
            self.balance = self.balance - fare
        else:
            raise ValueError("not enough on the card")
