class OverdraftError(Exception):
    pass


class Account:
    def __init__(self, owner):
        pass
