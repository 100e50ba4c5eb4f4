class Plot:
    def __init__(self, width, length):
        self.length = length
        self.width = width

    def area(self):
        return self.width * self.length

    def fence(self):
        distance = 2 * self.width + 2 * self.length
        return distance
