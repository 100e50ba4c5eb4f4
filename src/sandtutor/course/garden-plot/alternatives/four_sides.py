class Plot:
    def __init__(self, width, length):
        self.width = width
        self.length = length

    def area(self):
        size = self.length * self.width
        return size

    def fence(self):
        return self.width + self.length + self.width + self.length
